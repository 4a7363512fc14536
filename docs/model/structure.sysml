package Messages {
    private import ScalarValues::*;

    item def Goal {
        attribute text : String;
    }
    item def Card {
        doc /* The short state of a task, with what to do next. */
        attribute status : String;
    }
    item def Patch;
    item def Evidence {
        doc /* The outcome of the repository's checks on one git tree. */
        attribute tree : String;
        attribute passed : Boolean;
    }
    item def Verdict;
    item def Record;

    port def ToolPort {
        in item goal : Goal;
        out item card : Card;
    }
    port def StorePort {
        inout item record : Record;
    }
    port def ReportPort {
        in item verdict : Verdict;
    }
}

package Structure {
    private import ScalarValues::*;
    private import Messages::*;
    private import Promises::*;

    abstract part def Agent {
        doc /* A coding agent that a profile casts in a role. */
        attribute provider : String;
    }
    part def Orchestrator :> Agent {
        port tools : ~ToolPort;
    }
    part def Worker :> Agent {
        out item patch : Patch;
    }
    part def Verifier :> Agent {
        port report : ~ReportPort;
    }

    part def Ledger {
        doc /* jobs.json, its archive and its recovery copy, behind a fenced lock. */
        port store : StorePort;
    }
    part def ControlPlane {
        doc /* The MCP server that the orchestrator calls. */
        attribute profile : String;
        port tools : ToolPort;
        port store : ~StorePort;
    }
    part def ReportServer {
        doc /* Takes a result for one handoff, and can start nothing. */
        port report : ReportPort;
        port store : ~StorePort;
    }
    part def Supervisor {
        doc /* One detached process for each running job. It owns the deadline and the agent's processes. */
        port store : ~StorePort;
        in item evidence : Evidence;
        perform action runTask : Behaviour::RunTask;
        exhibit state status : Behaviour::TaskStatus;
    }
    part def CheckRunner {
        in item patch : Patch;
        out item evidence : Evidence;
    }

    part def ModelGraph {
        doc /* sysmledgraph: parses a SysML model and answers what depends on what. */
        in item patch : Patch;
        part indexer;
        part graphStore;
        part server;
        connect indexer to graphStore;
        connect server to graphStore;
    }

    interface def StoreAccess {
        end client : ~StorePort;
        end keeper : StorePort;
    }

    part def DevTriangle {
        attribute profile : String;

        ref part orchestrator : Orchestrator;
        ref part worker : Worker;
        ref part verifier : Verifier;

        part controlPlane : ControlPlane;
        part reportServer : ReportServer;
        part ledger : Ledger;
        part supervisors : Supervisor[0..*];
        part checks : CheckRunner;
        part modelGraph : ModelGraph;

        connection delegation connect orchestrator.tools to controlPlane.tools;
        connection reporting connect verifier.report to reportServer.report;
        interface : StoreAccess connect controlPlane.store to ledger.store;
        interface : StoreAccess connect reportServer.store to ledger.store;
        interface : StoreAccess connect supervisors.store to ledger.store;
        flow of Patch from worker.patch to checks.patch;
        flow of Patch from worker.patch to modelGraph.patch;
        flow of Evidence from checks.evidence to supervisors.evidence;
        bind profile = controlPlane.profile;

        satisfy nothingLost by ledger;
        satisfy fencedWrites by ledger;
        satisfy noFalsePass by checks;
        satisfy filesAreTheUsers by checks;
        satisfy jobsOutliveClients by supervisors;
        satisfy narrowWorkers by reportServer;
        satisfy shortAnswers by controlPlane;
        satisfy consistentGraph by modelGraph.graphStore;
    }

    part defaultProfile : DevTriangle {
        attribute :>> profile = "codex-codex-antigravity";
        ref part :>> orchestrator { attribute :>> provider = "codex"; }
        ref part :>> worker { attribute :>> provider = "codex"; }
        ref part :>> verifier { attribute :>> provider = "antigravity"; }
        part firstSupervisor :> supervisors;
    }
}
