"""Built-in pieces of config: the templates of `use CATEGORY : NAME`, and some shorthands."""

# Not knobs, but sites' own policies count on them.
SHORTHANDS = {
    "MINUTE": "60",
    "HOUR": "3600",
    "VANILLA": "5",
    "ISVANILLA": "(TARGET.JobUniverse == $(VANILLA))",
    "SMALLJOB": "(TARGET.ImageSize < 15 * 1024)",
    "STATETIMER": "(time() - EnteredCurrentState)",
    "ACTIVITYTIMER": "(time() - EnteredCurrentActivity)",
    "BACKGROUNDLOAD": "0.3",
    "HIGHLOAD": "0.5",
    "STARTIDLETIME": "15 * $(MINUTE)",
    "CONTINUEIDLETIME": "5 * $(MINUTE)",
    "MAXSUSPENDTIME": "10 * $(MINUTE)",
}

_ROLES = {
    "CentralManager": "DAEMON_LIST = $(DAEMON_LIST) COLLECTOR NEGOTIATOR",
    "Execute": "DAEMON_LIST = $(DAEMON_LIST) STARTD",
    "Submit": "DAEMON_LIST = $(DAEMON_LIST) SCHEDD",
    "Personal": """
        CONDOR_HOST = 127.0.0.1
        COLLECTOR_HOST = $(CONDOR_HOST):0
        DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
    """,
    "get_htcondor_central_manager": "use ROLE : CentralManager",
    "get_htcondor_execute": "use ROLE : Execute",
    "get_htcondor_submit": "use ROLE : Submit",
}

_FEATURES = {
    "PartitionableSlot": """
        SLOT_TYPE_$(1:1) = $(2+:100%)
        SLOT_TYPE_$(1:1)_PARTITIONABLE = true
        NUM_SLOTS_TYPE_$(1:1) = 1
    """,
    "GPUs": "STARTD_DETECT_GPUS = true",
    "StaticSlots": """
        SLOT_TYPE_$(1:1) = $(3+:)
        SLOT_TYPE_$(1:1)_PARTITIONABLE = false
        NUM_SLOTS_TYPE_$(1:1) = $(2:$(NUM_CPUS:$(DETECTED_CPUS)))
    """,
    "SuperPool": """
        NegotiatorName = "$(1)"
        NEGOTIATOR_MATCH_EXPRS = $(NEGOTIATOR_MATCH_EXPRS) NegotiatorName
        ClusterName = "$(1)"
        STARTD_ATTRS = $(STARTD_ATTRS) ClusterName
        FLOCK_TO = $(FLOCK_TO) $(2+:)
        STARTD.COLLECTOR_HOST = $(COLLECTOR_HOST) $(2+:)
        CurJobPool = "$$(NegotiatorMatchExprNegotiatorName:unknown)"
        SUBMIT_ATTRS = $(SUBMIT_ATTRS) CurJobPool
        STARTD_JOB_ATTRS = $(STARTD_JOB_ATTRS) CurJobPool
        MatchedBy = (MY.NegotiatorMatchExprNegotiatorName ?: MY.MatchPoolId ?: $(NegotiatorName))
        MatchIsLocal = ($(MatchedBy) =?= $(NegotiatorName))
        JobIsGuest = (MY.IsGuest =?= true)
        START = ($(START)) && ($(MatchIsLocal) || ($(GUEST_START:true)))
        RANK = (($(RANK)) ?: 0) + ifThenElse($(MatchIsLocal), $(LOCAL_RANK:1000000), 0)
        PREEMPT = ($(PREEMPT)) || ($(JobIsGuest) && ($(GUEST_PREEMPT:false)))
    """,
    "Policy_Expr_Fragments": """
        NonCondorLoadAvg = (LoadAvg - CondorLoadAvg)
        CpuIdle = ($(NonCondorLoadAvg) <= $(BackgroundLoad))
        CpuBusy = ($(NonCondorLoadAvg) >= $(HighLoad))
        KeyboardBusy = (KeyboardIdle < $(MINUTE))
        KeyboardNotBusy = (!$(KeyboardBusy))
        ConsoleBusy = (ConsoleIdle < $(MINUTE))
        MachineBusy = ($(KeyboardBusy) || $(CpuBusy))
        JustCpu = ($(KeyboardNotBusy) && $(CpuBusy))
        ActivationTimer = (time() - (JobStart ?: time()))
    """,
}

_POLICIES = {
    "Always_Run_Jobs": """
        START = true
        CONTINUE = true
        WANT_VACATE = true
        SUSPEND = false
        WANT_SUSPEND = false
        PREEMPT = false
        KILL = false
        PREEMPTION_REQUIREMENTS = false
        NEGOTIATOR_CONSIDER_PREEMPTION = false
        MAXJOBRETIREMENTTIME = 2147483647
    """,
    "Desktop": """
        use FEATURE : Policy_Expr_Fragments
        START = KeyboardIdle > $(StartIdleTime) && \\
            ($(CpuIdle) || !member(State, {"Owner", "Unclaimed"}))
        IS_OWNER = START =?= false
        WANT_SUSPEND = true
        SUSPEND = $(KeyboardBusy) || ($(CpuBusy) && $(ActivityTimer) > 2 * $(MINUTE))
        CONTINUE = KeyboardIdle > $(ContinueIdleTime) && $(CpuIdle) && $(ActivityTimer) > 10
        PREEMPT = Activity == "Suspended" && $(ActivityTimer) > $(MaxSuspendTime)
        WANT_VACATE = true
        KILL = false
        MAXJOBRETIREMENTTIME = 0
    """,
    "UWCS_Desktop": "use POLICY : Desktop",
    # The first argument of these two is the name of a macro that holds the condition.
    "Preempt_If": """
        PREEMPT = ($($(1))) =?= true || ($(PREEMPT:false))
        WANT_SUSPEND = ($($(1))) =!= true && ($(WANT_SUSPEND:false))
        MAXJOBRETIREMENTTIME = ($($(1))) =?= true ? -1 : ($(MAXJOBRETIREMENTTIME:0))
    """,
    "Want_Hold_If": """
        use POLICY : Preempt_If($(1))
        WANT_HOLD = ($($(1))) =?= true || ($(WANT_HOLD:false))
        WANT_HOLD_SUBCODE = ($($(1))) =?= true ? $(2) : ($(WANT_HOLD_SUBCODE:undefined))
        WANT_HOLD_REASON = ($($(1))) =?= true ? "$(3+)" : ($(WANT_HOLD_REASON:undefined))
    """,
    "Limit_Job_Runtimes": """
        MAX_JOB_RUNTIME = $(1:24 * 3600)
        PREEMPT = Activity == "Busy" && $(ActivityTimer) > $(MAX_JOB_RUNTIME)
        MAXJOBRETIREMENTTIME = $(MAX_JOB_RUNTIME) + 120
    """,
}


def _cron_features(daemon: str, mode: str) -> dict[str, str]:
    """The arguments: the job's name, its period if it has one, the program, its arguments."""
    job = f"{daemon.upper()}_CRON_$(1)"
    period, program = ("$(2)", 3) if mode == "Periodic" else ("0", 2)
    return {
        f"{daemon}Cron{mode}": f"""
            {daemon.upper()}_CRON_JOBLIST = $({daemon.upper()}_CRON_JOBLIST) $(1)
            {job}_MODE = {"WaitForExit" if mode == "Continuous" else mode}
            {job}_PERIOD = {period}
            {job}_EXECUTABLE = $({program})
            {job}_ARGS = $({program + 1}+:)
        """
    }


def _limit_policies(name: str, macro: str, setup: str, subcode: int, reason: str) -> dict[str, str]:
    """`setup` defines `macro` as the condition."""
    hold = f"Want_Hold_If({macro}, $(HOLD_SUBCODE_{macro}:{subcode}), {reason})"
    return {
        f"Preempt_If_{name}": f"{setup}\nuse POLICY : Preempt_If({macro})",
        f"Hold_If_{name}": f"{setup}\nuse POLICY : {hold}",
    }


TEMPLATES = {
    "ROLE": _ROLES,
    "FEATURE": {
        **_FEATURES,
        **_cron_features("Startd", "Periodic"),
        **_cron_features("Startd", "OneShot"),
        **_cron_features("Startd", "Continuous"),
    },
    "POLICY": {
        **_POLICIES,
        **_limit_policies(
            "Cpus_Exceeded",
            "CPU_EXCEEDED",
            "CPU_EXCEEDED = (CpusUsage ?: 0) > Cpus + 0.8",
            101,
            "The job used more cores than request_cpus",
        ),
        **_limit_policies(
            "Memory_Exceeded",
            "MEMORY_EXCEEDED",
            "MEMORY_EXCEEDED = (MemoryUsage ?: 0) > Memory",
            102,
            "The job used more memory than request_memory",
        ),
        **_limit_policies(
            "Runtime_Exceeds",
            "RUNTIME_EXCEEDS",
            "MAX_JOB_RUNTIME = $(1:24 * 3600)\n"
            "RUNTIME_EXCEEDS = time() - JobStart > $(MAX_JOB_RUNTIME)",
            103,
            "The job ran for more than $(MAX_JOB_RUNTIME) seconds",
        ),
        **_limit_policies(
            "Disk_Exceeded",
            "DISK_EXCEEDED",
            "DISK_EXCEEDED = (DiskUsage ?: 0) > Disk",
            104,
            "The job used more disk than request_disk",
        ),
    },
    # These ask for what Kuntur always does: encryption, and tokens for every caller.
    "SECURITY": dict.fromkeys(
        (
            "Recommended",
            "Recommended_v9_0",
            "Strong",
            "With_Authentication",
            "get_htcondor_idtokens",
        ),
        "",
    ),
}

# HTCondor's other templates. Asking for one is worth a warning, but must not stop a pool.
UNSUPPORTED = {
    "FEATURE": """
        Adstash AssignAccountingGroup ChildCollector CommonCloudAttributesAWS
        CommonCloudAttributesGoogle ContinuousCronHook Ganglia GPUsMonitor HPC_Annex
        JobsHaveInstanceIDs Krb Monitor OAuth OneShotCronHook PelicanCache PeriodicCronHook
        Remote_Config Remote_Runtime_Config ScheddCronContinuous ScheddCronOneShot
        ScheddCronPeriodic ScheddUserMapFile SetJobAttrFromUserMap TestingMode_Policy_Values
        UWCS_Desktop_Policy_Values
    """,
    "POLICY": "OnlyRegisteredCheckpointDestinations Startd_Publish_CpusUsage",
    "SECURITY": "FIPS Host_Based User_Based",
}


def template_text(category: str, name: str) -> str | None:
    templates = TEMPLATES.get(category.upper(), {})
    return next((text for known, text in templates.items() if known.lower() == name.lower()), None)
