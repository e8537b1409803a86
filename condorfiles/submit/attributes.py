"""The attributes that jobs and slots have without any user or site having set them."""

import re

from condorfiles.submit.table import COMMANDS

_JOB = """
    AccountingGroup Args Arguments AutoClusterId BlockReadKbytes BlockReads BlockWriteKbytes
    BlockWrites BytesRecvd BytesSent ClusterId Cmd CommittedSlotTime CommittedSuspensionTime
    CommittedTime CompletionDate ConcurrencyLimits CondorPlatform CondorVersion CpusUsage
    CumulativeRemoteSysCpu CumulativeRemoteUserCpu CumulativeSlotTime CumulativeSuspensionTime
    CumulativeTransferTime CurrentHosts CurrentTime DAGManJobId DAGNodeName DAGParentNodeNames
    EnteredCurrentStatus Environment Err ExecutableSize ExitBySignal ExitCode ExitReason ExitSignal
    ExitStatus FileSystemDomain GlobalJobId GPUsMemoryUsage GPUsUsage HoldReason HoldReasonCode
    HoldReasonSubCode In Iwd JobCoreDumped JobCurrentFinishTransferInputDate
    JobCurrentFinishTransferOutputDate JobCurrentStartDate JobCurrentStartExecutingDate
    JobCurrentStartTransferInputDate JobCurrentStartTransferOutputDate JobDuration JobLastStartDate
    JobRunCount JobStartDate JobStatus JobSubmitFile JobSubmitMethod LastHoldReason
    LastHoldReasonCode LastHoldReasonSubCode LastJobLeaseRenewal LastJobStatus LastMatchTime
    LastRejMatchReason LastRejMatchTime LastRemoteHost LastRemoteWallClockTime LastSuspensionTime
    LastVacateTime MaxHosts MemoryUsage MinHosts MyType NumCkpts NumHolds NumHoldsByReason
    NumJobCompletions NumJobMatches NumJobReconnects NumJobStarts NumRestarts NumShadowExceptions
    NumShadowStarts NumSystemHolds NumVacates Out Owner ProcId ProportionalSetSizeKb QDate
    ReleaseReason RemoteHost RemoteSysCpu RemoteUserCpu RemoteWallClockTime RemoveReason
    ResidentSetSize ServerTime ShadowBday StageInFinish StageInStart StageOutFinish StageOutStart
    TargetType TotalSubmitProcs TotalSuspensions TransferInput TransferInputSizeMB TransferOutput
    User VacateReason VacateReasonCode x509userproxy x509UserProxyExpiration x509userproxysubject
"""
_SLOT = """
    Activity Arch AssignedGPUs AvailableGPUs Capability ClientMachine ClockDay ClockMin
    CondorLoadAvg ConsoleIdle CpuFamily CpuModelNumber Cpus CurrentRank DetectedCpus DetectedGPUs
    DetectedMemory DeviceName Disk DriverVersion DynamicSlot EnteredCurrentActivity
    EnteredCurrentState GlobalMemoryMb GPUs JobStart JobStarts KeyboardIdle KFlops LoadAvg Machine
    MachineMaxVacateTime MachineResources MaxSupportedVersion Memory Microarch Mips MyAddress
    MyCurrentTime Name NumDynamicSlots OpSys OpSysAndVer OpSysLegacy OpSysLongName OpSysMajorVer
    OpSysName OpSysShortName OpSysVer PartitionableSlot Rank RemoteOwner RemoteUser Requirements
    SlotID SlotType SlotTypeID SlotWeight Start State TotalCpus TotalDisk TotalGPUs TotalLoadAvg
    TotalMemory TotalSlots UidDomain UtsnameMachine UtsnameRelease UtsnameSysname VirtualMemory
"""
_FAMILIES = r"(?i:MachineAttr|MATCH_|TotalSlot|CUDA|GPUs_|has_).+|Has[A-Z].*|.+(Provisioned|_RAW)"

_OF_COMMANDS = (
    name
    for command in COMMANDS.values()
    for name in (command.attribute, *command.aliases)
    if name[:1].isupper()
)
STANDARD = {name.lower(): name for name in (*_JOB.split(), *_SLOT.split(), *_OF_COMMANDS)}


def is_standard(name: str) -> bool:
    return name.lower() in STANDARD or re.fullmatch(_FAMILIES, name) is not None
