<c>
    <a n="Proc"><i>0</i></a>
    <a n="MyType"><s>SubmitEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="LogNotes"><s>note &lt;fail&gt; &amp; "more"</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:37.883</s></a>
    <a n="SubmitHost"><s>&lt;127.0.0.1:42447?addrs=127.0.0.1-42447&amp;alias=node&gt;</s></a>
    <a n="EventTypeNumber"><i>0</i></a>
</c>
<c>
    <a n="Proc"><i>1</i></a>
    <a n="MyType"><s>SubmitEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="LogNotes"><s>note &lt;signal&gt; &amp; "more"</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:37.883</s></a>
    <a n="SubmitHost"><s>&lt;127.0.0.1:42447?addrs=127.0.0.1-42447&amp;alias=node&gt;</s></a>
    <a n="EventTypeNumber"><i>0</i></a>
</c>
<c>
    <a n="Proc"><i>2</i></a>
    <a n="MyType"><s>SubmitEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="LogNotes"><s>note &lt;sleep&gt; &amp; "more"</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:37.883</s></a>
    <a n="SubmitHost"><s>&lt;127.0.0.1:42447?addrs=127.0.0.1-42447&amp;alias=node&gt;</s></a>
    <a n="EventTypeNumber"><i>0</i></a>
</c>
<c>
    <a n="Proc"><i>3</i></a>
    <a n="MyType"><s>SubmitEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="LogNotes"><s>note &lt;chirp&gt; &amp; "more"</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:37.883</s></a>
    <a n="SubmitHost"><s>&lt;127.0.0.1:42447?addrs=127.0.0.1-42447&amp;alias=node&gt;</s></a>
    <a n="EventTypeNumber"><i>0</i></a>
</c>
<c>
    <a n="Proc"><i>4</i></a>
    <a n="MyType"><s>SubmitEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="LogNotes"><s>note &lt;lost&gt; &amp; "more"</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:37.884</s></a>
    <a n="SubmitHost"><s>&lt;127.0.0.1:42447?addrs=127.0.0.1-42447&amp;alias=node&gt;</s></a>
    <a n="EventTypeNumber"><i>0</i></a>
</c>
<c>
    <a n="Proc"><i>5</i></a>
    <a n="MyType"><s>SubmitEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="LogNotes"><s>note &lt;&lt;Queue_item&gt;&gt; &amp; "more"</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:37.884</s></a>
    <a n="UserNotes"><s>mine</s></a>
    <a n="SubmitHost"><s>&lt;127.0.0.1:42447?addrs=127.0.0.1-42447&amp;alias=node&gt;</s></a>
    <a n="EventTypeNumber"><i>0</i></a>
</c>
<c>
    <a n="Mode"><s>&lt;Queue_item&gt;</s></a>
    <a n="Proc"><i>5</i></a>
    <a n="MyType"><s>JobAdInformationEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="LogNotes"><s>note &lt;&lt;Queue_item&gt;&gt; &amp; "more"</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:37.884</s></a>
    <a n="UserNotes"><s>mine</s></a>
    <a n="SubmitHost"><s>&lt;127.0.0.1:42447?addrs=127.0.0.1-42447&amp;alias=node&gt;</s></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="EventTypeNumber"><i>28</i></a>
    <a n="TriggerEventTypeName"><s>ULOG_SUBMIT</s></a>
    <a n="TriggerEventTypeNumber"><i>0</i></a>
</c>
<c>
    <a n="Proc"><i>6</i></a>
    <a n="MyType"><s>SubmitEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="LogNotes"><s>note &lt;&lt;Queue_item&gt;&gt; &amp; "more"</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:37.884</s></a>
    <a n="UserNotes"><s>mine</s></a>
    <a n="SubmitHost"><s>&lt;127.0.0.1:42447?addrs=127.0.0.1-42447&amp;alias=node&gt;</s></a>
    <a n="EventTypeNumber"><i>0</i></a>
</c>
<c>
    <a n="MyType"><s>ClusterSubmitEvent</s></a>
    <a n="Cluster"><i>6</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:37.953</s></a>
    <a n="SubmitHost"><s>&lt;127.0.0.1:42447?addrs=127.0.0.1-42447&amp;alias=node&gt;</s></a>
    <a n="EventTypeNumber"><i>35</i></a>
</c>
<c>
    <a n="Proc"><i>0</i></a>
    <a n="MyType"><s>SubmitEvent</s></a>
    <a n="Cluster"><i>6</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:37.954</s></a>
    <a n="SubmitHost"><s>&lt;127.0.0.1:42447?addrs=127.0.0.1-42447&amp;alias=node&gt;</s></a>
    <a n="EventTypeNumber"><i>0</i></a>
</c>
<c>
    <a n="Proc"><i>0</i></a>
    <a n="MyType"><s>SubmitEvent</s></a>
    <a n="Cluster"><i>7</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:38.031</s></a>
    <a n="SubmitHost"><s>&lt;127.0.0.1:42447?addrs=127.0.0.1-42447&amp;alias=node&gt;</s></a>
    <a n="EventTypeNumber"><i>0</i></a>
</c>
<c>
    <a n="Proc"><i>0</i></a>
    <a n="MyType"><s>SubmitEvent</s></a>
    <a n="Cluster"><i>8</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:38.176</s></a>
    <a n="SubmitHost"><s>&lt;127.0.0.1:42447?addrs=127.0.0.1-42447&amp;alias=node&gt;</s></a>
    <a n="EventTypeNumber"><i>0</i></a>
</c>
<c>
    <a n="Host"><s>&lt;127.0.0.1:33619?addrs=127.0.0.1-33619&amp;alias=node&gt;</s></a>
    <a n="Proc"><i>0</i></a>
    <a n="Type"><i>2</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:57.480</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Host"><s>&lt;127.0.0.1:40413?addrs=127.0.0.1-40413&amp;alias=node&gt;</s></a>
    <a n="Proc"><i>1</i></a>
    <a n="Type"><i>2</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:57.501</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Proc"><i>0</i></a>
    <a n="Type"><i>3</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:57.509</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Proc"><i>1</i></a>
    <a n="Type"><i>3</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:57.528</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Host"><s>&lt;127.0.0.1:35417?addrs=127.0.0.1-35417&amp;alias=node&gt;</s></a>
    <a n="Proc"><i>2</i></a>
    <a n="Type"><i>2</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:57.618</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Proc"><i>2</i></a>
    <a n="Type"><i>3</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:57.630</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Host"><s>&lt;127.0.0.1:42333?addrs=127.0.0.1-42333&amp;alias=node&gt;</s></a>
    <a n="Proc"><i>4</i></a>
    <a n="Type"><i>2</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:57.693</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Host"><s>&lt;127.0.0.1:42025?addrs=127.0.0.1-42025&amp;alias=node&gt;</s></a>
    <a n="Proc"><i>3</i></a>
    <a n="Type"><i>2</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:57.724</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Proc"><i>4</i></a>
    <a n="Type"><i>3</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:57.732</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Proc"><i>3</i></a>
    <a n="Type"><i>3</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:57.763</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Host"><s>&lt;127.0.0.1:36597?addrs=127.0.0.1-36597&amp;alias=node&gt;</s></a>
    <a n="Proc"><i>6</i></a>
    <a n="Type"><i>2</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:57.860</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Host"><s>&lt;127.0.0.1:36197?addrs=127.0.0.1-36197&amp;alias=node&gt;</s></a>
    <a n="Proc"><i>5</i></a>
    <a n="Type"><i>2</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:57.893</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Host"><s>&lt;127.0.0.1:36197?addrs=127.0.0.1-36197&amp;alias=node&gt;</s></a>
    <a n="Mode"><s>&lt;Queue_item&gt;</s></a>
    <a n="Proc"><i>5</i></a>
    <a n="Type"><i>2</i></a>
    <a n="MyType"><s>JobAdInformationEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:57.893</s></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="EventTypeNumber"><i>28</i></a>
    <a n="TriggerEventTypeName"><s>ULOG_FILE_TRANSFER</s></a>
    <a n="TriggerEventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Proc"><i>6</i></a>
    <a n="Type"><i>3</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:57.899</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Proc"><i>6</i></a>
    <a n="Daemon"><s>starter</s></a>
    <a n="MyType"><s>RemoteErrorEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="ErrorMsg"><s>Failed to transfer files: SHADOW at 127.0.0.1 failed to send file(s) to &lt;127.0.0.1:42697&gt;: |Error: reading from file /srv/pool/work/absent: (errno 2) No such file or directory; STARTER failed to receive file(s) from &lt;127.0.0.1:38393&gt;</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:57.933</s></a>
    <a n="ExecuteHost"><s>slot1_14@node</s></a>
    <a n="HoldReasonCode"><i>13</i></a>
    <a n="EventTypeNumber"><i>21</i></a>
    <a n="HoldReasonSubCode"><i>2</i></a>
</c>
<c>
    <a n="Proc"><i>5</i></a>
    <a n="Type"><i>3</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:57.946</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Mode"><s>&lt;Queue_item&gt;</s></a>
    <a n="Proc"><i>5</i></a>
    <a n="Type"><i>3</i></a>
    <a n="MyType"><s>JobAdInformationEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:57.946</s></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="EventTypeNumber"><i>28</i></a>
    <a n="TriggerEventTypeName"><s>ULOG_FILE_TRANSFER</s></a>
    <a n="TriggerEventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Proc"><i>6</i></a>
    <a n="MyType"><s>JobEvictedEvent</s></a>
    <a n="Reason"><s>Transfer input files failure at access point node while sending files to execution point slot1_14@node. Details: reading from file /srv/pool/work/absent: (errno 2) No such file or directory</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:57.989</s></a>
    <a n="SentBytes"><r>0.0</r></a>
    <a n="Checkpointed"><b v="f"/></a>
    <a n="ReceivedBytes"><r>2.760000000000000E+02</r></a>
    <a n="RunLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="RunRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="EventTypeNumber"><i>4</i></a>
    <a n="TerminatedNormally"><b v="f"/></a>
    <a n="TerminatedAndRequeued"><b v="f"/></a>
</c>
<c>
    <a n="Host"><s>&lt;127.0.0.1:32955?addrs=127.0.0.1-32955&amp;alias=node&gt;</s></a>
    <a n="Proc"><i>0</i></a>
    <a n="Type"><i>2</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>6</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:58.017</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Proc"><i>0</i></a>
    <a n="Type"><i>3</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>6</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:58.211</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Proc"><i>6</i></a>
    <a n="MyType"><s>JobHeldEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:58.263</s></a>
    <a n="HoldReason"><s>Transfer input files failure at access point node while sending files to execution point slot1_14@node. Details: reading from file /srv/pool/work/absent: (errno 2) No such file or directory</s></a>
    <a n="HoldReasonCode"><i>13</i></a>
    <a n="EventTypeNumber"><i>12</i></a>
    <a n="HoldReasonSubCode"><i>2</i></a>
</c>
<c>
    <a n="Proc"><i>0</i></a>
    <a n="MyType"><s>ExecuteEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="SlotName"><s>slot1_9@node</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:58.624</s></a>
    <a n="ExecuteHost"><s>&lt;127.0.0.1:43905?addrs=127.0.0.1-43905&amp;alias=node&gt;</s></a>
    <a n="ExecuteProps"><c>
        <a n="Cpus"><i>1</i></a>
        <a n="Disk"><i>2048</i></a>
        <a n="GPUs"><i>0</i></a>
        <a n="Memory"><i>128</i></a>
        <a n="CondorScratchDir"><s>/srv/pool/execute/dir_26223</s></a>
    </c></a>
    <a n="EventTypeNumber"><i>1</i></a>
</c>
<c>
    <a n="Proc"><i>1</i></a>
    <a n="MyType"><s>ExecuteEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="SlotName"><s>slot1_10@node</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:58.641</s></a>
    <a n="ExecuteHost"><s>&lt;127.0.0.1:43905?addrs=127.0.0.1-43905&amp;alias=node&gt;</s></a>
    <a n="ExecuteProps"><c>
        <a n="Cpus"><i>1</i></a>
        <a n="Disk"><i>2048</i></a>
        <a n="GPUs"><i>0</i></a>
        <a n="Memory"><i>128</i></a>
        <a n="CondorScratchDir"><s>/srv/pool/execute/dir_26226</s></a>
    </c></a>
    <a n="EventTypeNumber"><i>1</i></a>
</c>
<c>
    <a n="Proc"><i>2</i></a>
    <a n="MyType"><s>ExecuteEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="SlotName"><s>slot1_11@node</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:58.678</s></a>
    <a n="ExecuteHost"><s>&lt;127.0.0.1:43905?addrs=127.0.0.1-43905&amp;alias=node&gt;</s></a>
    <a n="ExecuteProps"><c>
        <a n="Cpus"><i>1</i></a>
        <a n="Disk"><i>2048</i></a>
        <a n="GPUs"><i>0</i></a>
        <a n="Memory"><i>128</i></a>
        <a n="CondorScratchDir"><s>/srv/pool/execute/dir_26232</s></a>
    </c></a>
    <a n="EventTypeNumber"><i>1</i></a>
</c>
<c>
    <a n="Proc"><i>4</i></a>
    <a n="MyType"><s>ExecuteEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="SlotName"><s>slot1_7@node</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:58.720</s></a>
    <a n="ExecuteHost"><s>&lt;127.0.0.1:43905?addrs=127.0.0.1-43905&amp;alias=node&gt;</s></a>
    <a n="ExecuteProps"><c>
        <a n="Cpus"><i>1</i></a>
        <a n="Disk"><i>2048</i></a>
        <a n="GPUs"><i>0</i></a>
        <a n="Memory"><i>128</i></a>
        <a n="CondorScratchDir"><s>/srv/pool/execute/dir_26234</s></a>
    </c></a>
    <a n="EventTypeNumber"><i>1</i></a>
</c>
<c>
    <a n="Proc"><i>0</i></a>
    <a n="Size"><i>24240</i></a>
    <a n="MyType"><s>JobImageSizeEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:58.737</s></a>
    <a n="MemoryUsage"><i>0</i></a>
    <a n="EventTypeNumber"><i>6</i></a>
    <a n="ResidentSetSize"><i>0</i></a>
</c>
<c>
    <a n="Proc"><i>1</i></a>
    <a n="Size"><i>24240</i></a>
    <a n="MyType"><s>JobImageSizeEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:58.738</s></a>
    <a n="MemoryUsage"><i>0</i></a>
    <a n="EventTypeNumber"><i>6</i></a>
    <a n="ResidentSetSize"><i>0</i></a>
</c>
<c>
    <a n="Proc"><i>3</i></a>
    <a n="MyType"><s>ExecuteEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="SlotName"><s>slot1_12@node</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:58.765</s></a>
    <a n="ExecuteHost"><s>&lt;127.0.0.1:43905?addrs=127.0.0.1-43905&amp;alias=node&gt;</s></a>
    <a n="ExecuteProps"><c>
        <a n="Cpus"><i>1</i></a>
        <a n="Disk"><i>2048</i></a>
        <a n="GPUs"><i>0</i></a>
        <a n="Memory"><i>128</i></a>
        <a n="CondorScratchDir"><s>/srv/pool/execute/dir_26239</s></a>
    </c></a>
    <a n="EventTypeNumber"><i>1</i></a>
</c>
<c>
    <a n="Proc"><i>3</i></a>
    <a n="Value"><s>"a to b"</s></a>
    <a n="MyType"><s>AttributeUpdateEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="Attribute"><s>Step</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:58.929</s></a>
    <a n="EventTypeNumber"><i>33</i></a>
</c>
<c>
    <a n="Proc"><i>5</i></a>
    <a n="MyType"><s>ExecuteEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="SlotName"><s>slot1_13@node</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:58.978</s></a>
    <a n="ExecuteHost"><s>&lt;127.0.0.1:43905?addrs=127.0.0.1-43905&amp;alias=node&gt;</s></a>
    <a n="ExecuteProps"><c>
        <a n="Cpus"><i>1</i></a>
        <a n="Disk"><i>2048</i></a>
        <a n="GPUs"><i>0</i></a>
        <a n="Memory"><i>128</i></a>
        <a n="CondorScratchDir"><s>/srv/pool/execute/dir_26248</s></a>
    </c></a>
    <a n="EventTypeNumber"><i>1</i></a>
</c>
<c>
    <a n="Mode"><s>&lt;Queue_item&gt;</s></a>
    <a n="Proc"><i>5</i></a>
    <a n="MyType"><s>JobAdInformationEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="SlotName"><s>slot1_13@node</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:58.978</s></a>
    <a n="ExecuteHost"><s>&lt;127.0.0.1:43905?addrs=127.0.0.1-43905&amp;alias=node&gt;</s></a>
    <a n="ExecuteProps"><c>
        <a n="Cpus"><i>1</i></a>
        <a n="Disk"><i>2048</i></a>
        <a n="GPUs"><i>0</i></a>
        <a n="Memory"><i>128</i></a>
        <a n="CondorScratchDir"><s>/srv/pool/execute/dir_26248</s></a>
    </c></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="EventTypeNumber"><i>28</i></a>
    <a n="TriggerEventTypeName"><s>ULOG_EXECUTE</s></a>
    <a n="TriggerEventTypeNumber"><i>1</i></a>
</c>
<c>
    <a n="Proc"><i>5</i></a>
    <a n="Size"><i>1</i></a>
    <a n="MyType"><s>JobImageSizeEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.012</s></a>
    <a n="MemoryUsage"><i>5</i></a>
    <a n="EventTypeNumber"><i>6</i></a>
    <a n="ResidentSetSize"><i>4620</i></a>
</c>
<c>
    <a n="Mode"><s>&lt;Queue_item&gt;</s></a>
    <a n="Proc"><i>5</i></a>
    <a n="Size"><i>1</i></a>
    <a n="MyType"><s>JobAdInformationEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.012</s></a>
    <a n="MemoryUsage"><i>5</i></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="EventTypeNumber"><i>28</i></a>
    <a n="ResidentSetSize"><i>4620</i></a>
    <a n="TriggerEventTypeName"><s>ULOG_IMAGE_SIZE</s></a>
    <a n="TriggerEventTypeNumber"><i>6</i></a>
</c>
<c>
    <a n="Proc"><i>1</i></a>
    <a n="Type"><i>6</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.035</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Proc"><i>3</i></a>
    <a n="Value"><s>2</s></a>
    <a n="MyType"><s>AttributeUpdateEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="Attribute"><s>Step</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.038</s></a>
    <a n="EventTypeNumber"><i>33</i></a>
</c>
<c>
    <a n="Info"><s>a\303\261o &lt;&amp;&gt; "q" \\ done</s></a>
    <a n="Proc"><i>3</i></a>
    <a n="MyType"><s>GenericEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.054</s></a>
    <a n="EventTypeNumber"><i>8</i></a>
</c>
<c>
    <a n="Proc"><i>0</i></a>
    <a n="Type"><i>6</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.127</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Proc"><i>0</i></a>
    <a n="MyType"><s>ExecuteEvent</s></a>
    <a n="Cluster"><i>6</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="SlotName"><s>slot1_15@node</s></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.149</s></a>
    <a n="ExecuteHost"><s>&lt;127.0.0.1:43905?addrs=127.0.0.1-43905&amp;alias=node&gt;</s></a>
    <a n="ExecuteProps"><c>
        <a n="Cpus"><i>1</i></a>
        <a n="Disk"><i>2048</i></a>
        <a n="GPUs"><i>0</i></a>
        <a n="Memory"><i>128</i></a>
        <a n="CondorScratchDir"><s>/srv/pool/execute/dir_26258</s></a>
    </c></a>
    <a n="EventTypeNumber"><i>1</i></a>
</c>
<c>
    <a n="Proc"><i>0</i></a>
    <a n="Size"><i>1</i></a>
    <a n="MyType"><s>JobImageSizeEvent</s></a>
    <a n="Cluster"><i>6</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.164</s></a>
    <a n="MemoryUsage"><i>5</i></a>
    <a n="EventTypeNumber"><i>6</i></a>
    <a n="ResidentSetSize"><i>4564</i></a>
</c>
<c>
    <a n="Proc"><i>5</i></a>
    <a n="Type"><i>6</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.195</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Mode"><s>&lt;Queue_item&gt;</s></a>
    <a n="Proc"><i>5</i></a>
    <a n="Type"><i>6</i></a>
    <a n="MyType"><s>JobAdInformationEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.195</s></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="EventTypeNumber"><i>28</i></a>
    <a n="TriggerEventTypeName"><s>ULOG_FILE_TRANSFER</s></a>
    <a n="TriggerEventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="ToE"><c>
        <a n="How"><s>OF_ITS_OWN_ACCORD</s></a>
        <a n="Who"><s>itself</s></a>
        <a n="When"><i>1798686958</i></a>
        <a n="HowCode"><i>0</i></a>
        <a n="ExitSignal"><i>9</i></a>
        <a n="ExitBySignal"><b v="t"/></a>
    </c></a>
    <a n="Cpus"><i>1</i></a>
    <a n="Disk"><i>2048</i></a>
    <a n="GPUs"><i>0</i></a>
    <a n="Proc"><i>1</i></a>
    <a n="Memory"><i>128</i></a>
    <a n="MyType"><s>JobTerminatedEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="CpusUsage"><r>0.0</r></a>
    <a n="DiskUsage"><i>14</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.254</s></a>
    <a n="SentBytes"><r>0.0</r></a>
    <a n="MemoryUsage"><i>0</i></a>
    <a n="RequestCpus"><i>1</i></a>
    <a n="RequestDisk"><i>1</i></a>
    <a n="ReceivedBytes"><r>2.760000000000000E+02</r></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="RunLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="RunRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TotalSentBytes"><r>0.0</r></a>
    <a n="EventTypeNumber"><i>5</i></a>
    <a n="TotalLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TimeExecuteUsage"><i>0</i></a>
    <a n="TotalRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TimeSlotBusyUsage"><i>1</i></a>
    <a n="TerminatedBySignal"><i>9</i></a>
    <a n="TerminatedNormally"><b v="f"/></a>
    <a n="TotalReceivedBytes"><r>2.760000000000000E+02</r></a>
</c>
<c>
    <a n="Proc"><i>5</i></a>
    <a n="MyType"><s>JobEvictedEvent</s></a>
    <a n="Reason"><s>The job attribute OnExitRemove expression 'NumJobCompletions &gt; JobMaxRetries || ExitCode =?= 0' evaluated to FALSE</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.292</s></a>
    <a n="SentBytes"><r>0.0</r></a>
    <a n="ReturnValue"><i>1</i></a>
    <a n="Checkpointed"><b v="f"/></a>
    <a n="ReceivedBytes"><r>2.760000000000000E+02</r></a>
    <a n="RunLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="RunRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="EventTypeNumber"><i>4</i></a>
    <a n="TerminatedNormally"><b v="t"/></a>
    <a n="TerminatedAndRequeued"><b v="t"/></a>
</c>
<c>
    <a n="Mode"><s>&lt;Queue_item&gt;</s></a>
    <a n="Proc"><i>5</i></a>
    <a n="MyType"><s>JobAdInformationEvent</s></a>
    <a n="Reason"><s>The job attribute OnExitRemove expression 'NumJobCompletions &gt; JobMaxRetries || ExitCode =?= 0' evaluated to FALSE</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.292</s></a>
    <a n="SentBytes"><r>0.0</r></a>
    <a n="ReturnValue"><i>1</i></a>
    <a n="Checkpointed"><b v="f"/></a>
    <a n="ReceivedBytes"><r>2.760000000000000E+02</r></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="RunLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="RunRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="EventTypeNumber"><i>28</i></a>
    <a n="TerminatedNormally"><b v="t"/></a>
    <a n="TriggerEventTypeName"><s>ULOG_JOB_EVICTED</s></a>
    <a n="TerminatedAndRequeued"><b v="t"/></a>
    <a n="TriggerEventTypeNumber"><i>4</i></a>
</c>
<c>
    <a n="ToE"><c>
        <a n="How"><s>OF_ITS_OWN_ACCORD</s></a>
        <a n="Who"><s>itself</s></a>
        <a n="When"><i>1798686958</i></a>
        <a n="HowCode"><i>0</i></a>
        <a n="ExitCode"><i>7</i></a>
        <a n="ExitBySignal"><b v="f"/></a>
    </c></a>
    <a n="Cpus"><i>1</i></a>
    <a n="Disk"><i>2048</i></a>
    <a n="GPUs"><i>0</i></a>
    <a n="Proc"><i>0</i></a>
    <a n="Memory"><i>128</i></a>
    <a n="MyType"><s>JobTerminatedEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="CpusUsage"><r>0.0</r></a>
    <a n="DiskUsage"><i>14</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.328</s></a>
    <a n="SentBytes"><r>0.0</r></a>
    <a n="MemoryUsage"><i>0</i></a>
    <a n="RequestCpus"><i>1</i></a>
    <a n="RequestDisk"><i>1</i></a>
    <a n="ReturnValue"><i>7</i></a>
    <a n="ReceivedBytes"><r>2.760000000000000E+02</r></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="RunLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="RunRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TotalSentBytes"><r>0.0</r></a>
    <a n="EventTypeNumber"><i>5</i></a>
    <a n="TotalLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TimeExecuteUsage"><i>0</i></a>
    <a n="TotalRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TimeSlotBusyUsage"><i>1</i></a>
    <a n="TerminatedNormally"><b v="t"/></a>
    <a n="TotalReceivedBytes"><r>2.760000000000000E+02</r></a>
</c>
<c>
    <a n="Proc"><i>0</i></a>
    <a n="Type"><i>6</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>6</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.335</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="ToE"><c>
        <a n="How"><s>OF_ITS_OWN_ACCORD</s></a>
        <a n="Who"><s>itself</s></a>
        <a n="When"><i>1798686959</i></a>
        <a n="HowCode"><i>0</i></a>
        <a n="ExitCode"><i>0</i></a>
        <a n="ExitBySignal"><b v="f"/></a>
    </c></a>
    <a n="Cpus"><i>1</i></a>
    <a n="Disk"><i>2048</i></a>
    <a n="GPUs"><i>0</i></a>
    <a n="Proc"><i>0</i></a>
    <a n="Memory"><i>128</i></a>
    <a n="MyType"><s>JobTerminatedEvent</s></a>
    <a n="Cluster"><i>6</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="DiskUsage"><i>9</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.849</s></a>
    <a n="SentBytes"><r>0.0</r></a>
    <a n="MemoryUsage"><i>5</i></a>
    <a n="RequestCpus"><i>1</i></a>
    <a n="RequestDisk"><i>1</i></a>
    <a n="ReturnValue"><i>0</i></a>
    <a n="ReceivedBytes"><r>2.760000000000000E+02</r></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="RunLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="RunRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TotalSentBytes"><r>0.0</r></a>
    <a n="EventTypeNumber"><i>5</i></a>
    <a n="TotalLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TimeExecuteUsage"><i>0</i></a>
    <a n="TotalRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TimeSlotBusyUsage"><i>2</i></a>
    <a n="TerminatedNormally"><b v="t"/></a>
    <a n="TotalReceivedBytes"><r>2.760000000000000E+02</r></a>
</c>
<c>
    <a n="MyType"><s>ClusterRemoveEvent</s></a>
    <a n="Cluster"><i>6</i></a>
    <a n="NextRow"><i>0</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.914</s></a>
    <a n="Completion"><i>1</i></a>
    <a n="NextProcId"><i>1</i></a>
    <a n="EventTypeNumber"><i>36</i></a>
</c>
<c>
    <a n="Host"><s>&lt;127.0.0.1:41449?addrs=127.0.0.1-41449&amp;alias=node&gt;</s></a>
    <a n="Proc"><i>5</i></a>
    <a n="Type"><i>2</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.919</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Host"><s>&lt;127.0.0.1:41449?addrs=127.0.0.1-41449&amp;alias=node&gt;</s></a>
    <a n="Mode"><s>&lt;Queue_item&gt;</s></a>
    <a n="Proc"><i>5</i></a>
    <a n="Type"><i>2</i></a>
    <a n="MyType"><s>JobAdInformationEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.919</s></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="EventTypeNumber"><i>28</i></a>
    <a n="TriggerEventTypeName"><s>ULOG_FILE_TRANSFER</s></a>
    <a n="TriggerEventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Proc"><i>5</i></a>
    <a n="Type"><i>3</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.972</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Mode"><s>&lt;Queue_item&gt;</s></a>
    <a n="Proc"><i>5</i></a>
    <a n="Type"><i>3</i></a>
    <a n="MyType"><s>JobAdInformationEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:15:59.972</s></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="EventTypeNumber"><i>28</i></a>
    <a n="TriggerEventTypeName"><s>ULOG_FILE_TRANSFER</s></a>
    <a n="TriggerEventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Node"><i>0</i></a>
    <a n="Proc"><i>0</i></a>
    <a n="MyType"><s>NodeExecuteEvent</s></a>
    <a n="Cluster"><i>7</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="SlotName"><s>slot7@node</s></a>
    <a n="EventTime"><s>2026-12-31T03:16:00.815</s></a>
    <a n="ExecuteHost"><s>&lt;127.0.0.1:43905?addrs=127.0.0.1-43905&amp;alias=node&gt;</s></a>
    <a n="ExecuteProps"><c>
        <a n="Cpus"><i>1</i></a>
        <a n="Disk"><i>807325</i></a>
        <a n="GPUs"><i>0</i></a>
        <a n="Memory"><i>256</i></a>
        <a n="CondorScratchDir"><s>/srv/pool/execute/dir_26409</s></a>
    </c></a>
    <a n="EventTypeNumber"><i>14</i></a>
</c>
<c>
    <a n="Node"><i>1</i></a>
    <a n="Proc"><i>0</i></a>
    <a n="MyType"><s>NodeExecuteEvent</s></a>
    <a n="Cluster"><i>7</i></a>
    <a n="Subproc"><i>1</i></a>
    <a n="SlotName"><s>slot6@node</s></a>
    <a n="EventTime"><s>2026-12-31T03:16:00.821</s></a>
    <a n="ExecuteHost"><s>&lt;127.0.0.1:43905?addrs=127.0.0.1-43905&amp;alias=node&gt;</s></a>
    <a n="ExecuteProps"><c>
        <a n="Cpus"><i>1</i></a>
        <a n="Disk"><i>807325</i></a>
        <a n="GPUs"><i>0</i></a>
        <a n="Memory"><i>256</i></a>
        <a n="CondorScratchDir"><s>/srv/pool/execute/dir_26415</s></a>
    </c></a>
    <a n="EventTypeNumber"><i>14</i></a>
</c>
<c>
    <a n="Proc"><i>0</i></a>
    <a n="MyType"><s>ExecuteEvent</s></a>
    <a n="Cluster"><i>7</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:00.832</s></a>
    <a n="ExecuteHost"><s>MPI_job</s></a>
    <a n="EventTypeNumber"><i>1</i></a>
</c>
<c>
    <a n="Node"><i>0</i></a>
    <a n="Proc"><i>0</i></a>
    <a n="MyType"><s>NodeTerminatedEvent</s></a>
    <a n="Cluster"><i>7</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:00.902</s></a>
    <a n="SentBytes"><r>0.0</r></a>
    <a n="ReturnValue"><i>0</i></a>
    <a n="ReceivedBytes"><r>2.760000000000000E+02</r></a>
    <a n="RunLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="RunRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TotalSentBytes"><r>0.0</r></a>
    <a n="EventTypeNumber"><i>15</i></a>
    <a n="TotalLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TotalRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TerminatedBySignal"><i>-1</i></a>
    <a n="TerminatedNormally"><b v="t"/></a>
    <a n="TotalReceivedBytes"><r>2.760000000000000E+02</r></a>
</c>
<c>
    <a n="Proc"><i>5</i></a>
    <a n="MyType"><s>ExecuteEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="SlotName"><s>slot1_9@node</s></a>
    <a n="EventTime"><s>2026-12-31T03:16:00.969</s></a>
    <a n="ExecuteHost"><s>&lt;127.0.0.1:43905?addrs=127.0.0.1-43905&amp;alias=node&gt;</s></a>
    <a n="ExecuteProps"><c>
        <a n="Cpus"><i>1</i></a>
        <a n="Disk"><i>2048</i></a>
        <a n="GPUs"><i>0</i></a>
        <a n="Memory"><i>128</i></a>
        <a n="CondorScratchDir"><s>/srv/pool/execute/dir_26444</s></a>
    </c></a>
    <a n="EventTypeNumber"><i>1</i></a>
</c>
<c>
    <a n="Mode"><s>&lt;Queue_item&gt;</s></a>
    <a n="Proc"><i>5</i></a>
    <a n="MyType"><s>JobAdInformationEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="SlotName"><s>slot1_9@node</s></a>
    <a n="EventTime"><s>2026-12-31T03:16:00.969</s></a>
    <a n="ExecuteHost"><s>&lt;127.0.0.1:43905?addrs=127.0.0.1-43905&amp;alias=node&gt;</s></a>
    <a n="ExecuteProps"><c>
        <a n="Cpus"><i>1</i></a>
        <a n="Disk"><i>2048</i></a>
        <a n="GPUs"><i>0</i></a>
        <a n="Memory"><i>128</i></a>
        <a n="CondorScratchDir"><s>/srv/pool/execute/dir_26444</s></a>
    </c></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="EventTypeNumber"><i>28</i></a>
    <a n="TriggerEventTypeName"><s>ULOG_EXECUTE</s></a>
    <a n="TriggerEventTypeNumber"><i>1</i></a>
</c>
<c>
    <a n="Node"><i>1</i></a>
    <a n="Proc"><i>0</i></a>
    <a n="MyType"><s>NodeTerminatedEvent</s></a>
    <a n="Cluster"><i>7</i></a>
    <a n="Subproc"><i>1</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:01.047</s></a>
    <a n="SentBytes"><r>0.0</r></a>
    <a n="ReturnValue"><i>0</i></a>
    <a n="ReceivedBytes"><r>2.760000000000000E+02</r></a>
    <a n="RunLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="RunRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TotalSentBytes"><r>0.0</r></a>
    <a n="EventTypeNumber"><i>15</i></a>
    <a n="TotalLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TotalRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TerminatedBySignal"><i>-1</i></a>
    <a n="TerminatedNormally"><b v="t"/></a>
    <a n="TotalReceivedBytes"><r>2.760000000000000E+02</r></a>
</c>
<c>
    <a n="Proc"><i>3</i></a>
    <a n="Size"><i>8820</i></a>
    <a n="MyType"><s>JobImageSizeEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:01.063</s></a>
    <a n="MemoryUsage"><i>3</i></a>
    <a n="EventTypeNumber"><i>6</i></a>
    <a n="ResidentSetSize"><i>2808</i></a>
</c>
<c>
    <a n="Proc"><i>5</i></a>
    <a n="Type"><i>6</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:01.127</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="Mode"><s>&lt;Queue_item&gt;</s></a>
    <a n="Proc"><i>5</i></a>
    <a n="Type"><i>6</i></a>
    <a n="MyType"><s>JobAdInformationEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:01.127</s></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="EventTypeNumber"><i>28</i></a>
    <a n="TriggerEventTypeName"><s>ULOG_FILE_TRANSFER</s></a>
    <a n="TriggerEventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="ToE"><c>
        <a n="How"><s>OF_ITS_OWN_ACCORD</s></a>
        <a n="Who"><s>itself</s></a>
        <a n="When"><i>1798686960</i></a>
        <a n="HowCode"><i>0</i></a>
        <a n="ExitCode"><i>0</i></a>
        <a n="ExitBySignal"><b v="f"/></a>
    </c></a>
    <a n="Cpus"><i>1</i></a>
    <a n="Disk"><i>807325</i></a>
    <a n="GPUs"><i>0</i></a>
    <a n="Proc"><i>0</i></a>
    <a n="Memory"><i>256</i></a>
    <a n="MyType"><s>JobTerminatedEvent</s></a>
    <a n="Cluster"><i>7</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="CpusUsage"><r>0.0</r></a>
    <a n="DiskUsage"><i>14</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:01.184</s></a>
    <a n="SentBytes"><r>0.0</r></a>
    <a n="MemoryUsage"><i>5</i></a>
    <a n="RequestCpus"><i>1</i></a>
    <a n="RequestDisk"><i>1</i></a>
    <a n="ReturnValue"><i>0</i></a>
    <a n="ReceivedBytes"><r>5.520000000000000E+02</r></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="RunLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="RunRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TotalSentBytes"><r>0.0</r></a>
    <a n="EventTypeNumber"><i>5</i></a>
    <a n="TotalLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TimeExecuteUsage"><i>0</i></a>
    <a n="TotalRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TimeSlotBusyUsage"><i>1</i></a>
    <a n="TerminatedNormally"><b v="t"/></a>
    <a n="TotalReceivedBytes"><r>5.520000000000000E+02</r></a>
</c>
<c>
    <a n="Proc"><i>3</i></a>
    <a n="Type"><i>6</i></a>
    <a n="MyType"><s>FileTransferEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:01.225</s></a>
    <a n="EventTypeNumber"><i>40</i></a>
</c>
<c>
    <a n="ToE"><c>
        <a n="How"><s>OF_ITS_OWN_ACCORD</s></a>
        <a n="Who"><s>itself</s></a>
        <a n="When"><i>1798686960</i></a>
        <a n="HowCode"><i>0</i></a>
        <a n="ExitCode"><i>1</i></a>
        <a n="ExitBySignal"><b v="f"/></a>
    </c></a>
    <a n="Cpus"><i>1</i></a>
    <a n="Disk"><i>2048</i></a>
    <a n="GPUs"><i>0</i></a>
    <a n="Proc"><i>5</i></a>
    <a n="Memory"><i>128</i></a>
    <a n="MyType"><s>JobTerminatedEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="CpusUsage"><r>0.0</r></a>
    <a n="DiskUsage"><i>16</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:01.262</s></a>
    <a n="SentBytes"><r>0.0</r></a>
    <a n="MemoryUsage"><i>5</i></a>
    <a n="RequestCpus"><i>1</i></a>
    <a n="RequestDisk"><i>15</i></a>
    <a n="ReturnValue"><i>1</i></a>
    <a n="ReceivedBytes"><r>2.760000000000000E+02</r></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="RunLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="RunRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TotalSentBytes"><r>0.0</r></a>
    <a n="EventTypeNumber"><i>5</i></a>
    <a n="TotalLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TimeExecuteUsage"><i>1</i></a>
    <a n="TotalRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TimeSlotBusyUsage"><i>2</i></a>
    <a n="TerminatedNormally"><b v="t"/></a>
    <a n="TotalReceivedBytes"><r>5.520000000000000E+02</r></a>
</c>
<c>
    <a n="ToE"><c>
        <a n="How"><s>OF_ITS_OWN_ACCORD</s></a>
        <a n="Who"><s>itself</s></a>
        <a n="When"><i>1798686960</i></a>
        <a n="HowCode"><i>0</i></a>
        <a n="ExitCode"><i>1</i></a>
        <a n="ExitBySignal"><b v="f"/></a>
    </c></a>
    <a n="Cpus"><i>1</i></a>
    <a n="Disk"><i>2048</i></a>
    <a n="GPUs"><i>0</i></a>
    <a n="Mode"><s>&lt;Queue_item&gt;</s></a>
    <a n="Proc"><i>5</i></a>
    <a n="Memory"><i>128</i></a>
    <a n="MyType"><s>JobAdInformationEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="CpusUsage"><r>0.0</r></a>
    <a n="DiskUsage"><i>16</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:01.262</s></a>
    <a n="SentBytes"><r>0.0</r></a>
    <a n="MemoryUsage"><i>5</i></a>
    <a n="RequestCpus"><i>1</i></a>
    <a n="RequestDisk"><i>15</i></a>
    <a n="ReturnValue"><i>1</i></a>
    <a n="ReceivedBytes"><r>2.760000000000000E+02</r></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="RunLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="RunRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TotalSentBytes"><r>0.0</r></a>
    <a n="EventTypeNumber"><i>28</i></a>
    <a n="TotalLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TimeExecuteUsage"><i>1</i></a>
    <a n="TotalRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TimeSlotBusyUsage"><i>2</i></a>
    <a n="TerminatedNormally"><b v="t"/></a>
    <a n="TotalReceivedBytes"><r>5.520000000000000E+02</r></a>
    <a n="TriggerEventTypeName"><s>ULOG_JOB_TERMINATED</s></a>
    <a n="TriggerEventTypeNumber"><i>5</i></a>
</c>
<c>
    <a n="Proc"><i>2</i></a>
    <a n="Size"><i>24240</i></a>
    <a n="MyType"><s>JobImageSizeEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:07.770</s></a>
    <a n="MemoryUsage"><i>2</i></a>
    <a n="EventTypeNumber"><i>6</i></a>
    <a n="ResidentSetSize"><i>1316</i></a>
</c>
<c>
    <a n="Proc"><i>4</i></a>
    <a n="Size"><i>24240</i></a>
    <a n="MyType"><s>JobImageSizeEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:07.830</s></a>
    <a n="MemoryUsage"><i>2</i></a>
    <a n="EventTypeNumber"><i>6</i></a>
    <a n="ResidentSetSize"><i>1212</i></a>
</c>
<c>
    <a n="ToE"><c>
        <a n="How"><s>OF_ITS_OWN_ACCORD</s></a>
        <a n="Who"><s>itself</s></a>
        <a n="When"><i>1798686961</i></a>
        <a n="HowCode"><i>0</i></a>
        <a n="ExitCode"><i>0</i></a>
        <a n="ExitBySignal"><b v="f"/></a>
    </c></a>
    <a n="Cpus"><i>1</i></a>
    <a n="Disk"><i>2048</i></a>
    <a n="GPUs"><i>0</i></a>
    <a n="Proc"><i>3</i></a>
    <a n="Memory"><i>128</i></a>
    <a n="MyType"><s>JobTerminatedEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="CpusUsage"><r>0.0</r></a>
    <a n="DiskUsage"><i>14</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:21.502</s></a>
    <a n="SentBytes"><r>0.0</r></a>
    <a n="MemoryUsage"><i>3</i></a>
    <a n="RequestCpus"><i>1</i></a>
    <a n="RequestDisk"><i>1</i></a>
    <a n="ReturnValue"><i>0</i></a>
    <a n="ReceivedBytes"><r>2.760000000000000E+02</r></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="RunLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="RunRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TotalSentBytes"><r>0.0</r></a>
    <a n="EventTypeNumber"><i>5</i></a>
    <a n="TotalLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TimeExecuteUsage"><i>3</i></a>
    <a n="TotalRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TimeSlotBusyUsage"><i>4</i></a>
    <a n="TerminatedNormally"><b v="t"/></a>
    <a n="TotalReceivedBytes"><r>2.760000000000000E+02</r></a>
</c>
<c>
    <a n="Proc"><i>2</i></a>
    <a n="MyType"><s>JobSuspendedEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:24.809</s></a>
    <a n="NumberOfPIDs"><i>1</i></a>
    <a n="EventTypeNumber"><i>10</i></a>
</c>
<c>
    <a n="Proc"><i>0</i></a>
    <a n="MyType"><s>GridSubmitEvent</s></a>
    <a n="Cluster"><i>8</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:26.807</s></a>
    <a n="GridJobId"><s>condor mpi@pool.test 127.0.0.1:33911 16.0</s></a>
    <a n="GridResource"><s>condor mpi@pool.test 127.0.0.1:33911</s></a>
    <a n="EventTypeNumber"><i>27</i></a>
</c>
<c>
    <a n="Proc"><i>2</i></a>
    <a n="MyType"><s>JobUnsuspendedEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:27.825</s></a>
    <a n="EventTypeNumber"><i>11</i></a>
</c>
<c>
    <a n="Proc"><i>2</i></a>
    <a n="MyType"><s>JobEvictedEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:30.851</s></a>
    <a n="SentBytes"><r>0.0</r></a>
    <a n="Checkpointed"><b v="f"/></a>
    <a n="ReceivedBytes"><r>2.760000000000000E+02</r></a>
    <a n="RunLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="RunRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="EventTypeNumber"><i>4</i></a>
    <a n="TerminatedNormally"><b v="f"/></a>
    <a n="TerminatedAndRequeued"><b v="f"/></a>
</c>
<c>
    <a n="Proc"><i>2</i></a>
    <a n="MyType"><s>JobHeldEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:30.894</s></a>
    <a n="HoldReasonCode"><i>1</i></a>
    <a n="EventTypeNumber"><i>12</i></a>
    <a n="HoldReasonSubCode"><i>0</i></a>
</c>
<c>
    <a n="Proc"><i>0</i></a>
    <a n="MyType"><s>ExecuteEvent</s></a>
    <a n="Cluster"><i>8</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:31.988</s></a>
    <a n="ExecuteHost"><s>condor mpi@pool.test 127.0.0.1:33911</s></a>
    <a n="EventTypeNumber"><i>1</i></a>
</c>
<c>
    <a n="Proc"><i>2</i></a>
    <a n="MyType"><s>JobReleaseEvent</s></a>
    <a n="Reason"><s>via condor_release (by user user)</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:34.881</s></a>
    <a n="EventTypeNumber"><i>13</i></a>
</c>
<c>
    <a n="ToE"><c>
        <a n="How"><s>DEACTIVATE_CLAIM</s></a>
        <a n="Who"><s>&lt;127.0.0.1:40963&gt;</s></a>
        <a n="When"><i>1798686990</i></a>
        <a n="HowCode"><i>1</i></a>
    </c></a>
    <a n="Proc"><i>2</i></a>
    <a n="MyType"><s>JobAbortedEvent</s></a>
    <a n="Reason"><s>via condor_rm (by user user)</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:34.953</s></a>
    <a n="EventTypeNumber"><i>9</i></a>
</c>
<c>
    <a n="Proc"><i>4</i></a>
    <a n="MyType"><s>JobDisconnectedEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:46.333</s></a>
    <a n="StartdAddr"><s>&lt;127.0.0.1:43905?addrs=127.0.0.1-43905&amp;alias=node&gt;</s></a>
    <a n="StartdName"><s>slot1_7@node</s></a>
    <a n="EventTypeNumber"><i>22</i></a>
    <a n="DisconnectReason"><s>Local schedd and job shadow died, schedd now running again</s></a>
    <a n="EventDescription"><s>Job disconnected, attempting to reconnect</s></a>
</c>
<c>
    <a n="Proc"><i>4</i></a>
    <a n="MyType"><s>JobReconnectedEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:16:46.509</s></a>
    <a n="StartdAddr"><s>&lt;127.0.0.1:43905?addrs=127.0.0.1-43905&amp;alias=node&gt;</s></a>
    <a n="StartdName"><s>slot1_7@node</s></a>
    <a n="StarterAddr"><s>&lt;127.0.0.1:42333?addrs=127.0.0.1-42333&amp;alias=node&gt;</s></a>
    <a n="EventTypeNumber"><i>23</i></a>
    <a n="EventDescription"><s>Job reconnected</s></a>
</c>
<c>
    <a n="Proc"><i>4</i></a>
    <a n="Size"><i>24240</i></a>
    <a n="MyType"><s>JobImageSizeEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:17:00.114</s></a>
    <a n="MemoryUsage"><i>2</i></a>
    <a n="EventTypeNumber"><i>6</i></a>
    <a n="ResidentSetSize"><i>1212</i></a>
</c>
<c>
    <a n="Proc"><i>4</i></a>
    <a n="MyType"><s>JobEvictedEvent</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:17:00.227</s></a>
    <a n="SentBytes"><r>0.0</r></a>
    <a n="Checkpointed"><b v="f"/></a>
    <a n="ReceivedBytes"><r>0.0</r></a>
    <a n="RunLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="RunRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="EventTypeNumber"><i>4</i></a>
    <a n="TerminatedNormally"><b v="f"/></a>
    <a n="TerminatedAndRequeued"><b v="f"/></a>
</c>
<c>
    <a n="ToE"><c>
        <a n="How"><s>DEACTIVATE_CLAIM</s></a>
        <a n="Who"><s>&lt;127.0.0.1:33677&gt;</s></a>
        <a n="When"><i>1798687020</i></a>
        <a n="HowCode"><i>1</i></a>
    </c></a>
    <a n="Proc"><i>4</i></a>
    <a n="MyType"><s>JobAbortedEvent</s></a>
    <a n="Reason"><s>via condor_rm (by user user)</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:17:05.168</s></a>
    <a n="EventTypeNumber"><i>9</i></a>
</c>
<c>
    <a n="Proc"><i>6</i></a>
    <a n="MyType"><s>JobAbortedEvent</s></a>
    <a n="Reason"><s>via condor_rm (by user user)</s></a>
    <a n="Cluster"><i>5</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="EventTime"><s>2026-12-31T03:17:05.168</s></a>
    <a n="EventTypeNumber"><i>9</i></a>
</c>
<c>
    <a n="Cpus"><i>1</i></a>
    <a n="Disk"><i>2048</i></a>
    <a n="Proc"><i>0</i></a>
    <a n="Memory"><i>128</i></a>
    <a n="MyType"><s>JobTerminatedEvent</s></a>
    <a n="Cluster"><i>8</i></a>
    <a n="Subproc"><i>0</i></a>
    <a n="CpusUsage"><r>0.0</r></a>
    <a n="DiskUsage"><i>15</i></a>
    <a n="EventTime"><s>2026-12-31T03:17:09.817</s></a>
    <a n="SentBytes"><r>0.0</r></a>
    <a n="MemoryUsage"><i>5</i></a>
    <a n="RequestCpus"><i>1</i></a>
    <a n="RequestDisk"><i>15</i></a>
    <a n="ReturnValue"><i>0</i></a>
    <a n="ReceivedBytes"><r>0.0</r></a>
    <a n="RequestMemory"><i>32</i></a>
    <a n="RunLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="RunRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TotalSentBytes"><r>0.0</r></a>
    <a n="EventTypeNumber"><i>5</i></a>
    <a n="TotalLocalUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TotalRemoteUsage"><s>Usr 0 00:00:00, Sys 0 00:00:00</s></a>
    <a n="TerminatedNormally"><b v="t"/></a>
    <a n="TotalReceivedBytes"><r>0.0</r></a>
</c>
