package Verification {
    private import Promises::*;
    private import Structure::*;

    verification def KillAndPause {
        doc /* Kills and pauses processes at random, and looks for every acknowledged write afterwards. */
        subject system : DevTriangle;
        objective {
            verify nothingLost;
            verify fencedWrites;
            verify jobsOutliveClients;
        }
    }

    verification def InterruptIndexing {
        doc /* Makes an index fail, kills another, and compares the graph with the one before. */
        subject graph : ModelGraph;
        objective {
            verify consistentGraph;
        }
    }
}
