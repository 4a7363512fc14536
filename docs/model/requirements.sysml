package Promises {
    doc /* What Dev Triangle promises the engineer who delegates to it. */

    private import ScalarValues::*;
    private import RequirementDerivation::*;

    requirement def Promise {
        doc /* Holds for every profile and every client. */
    }

    requirement <P1> nothingLost : Promise {
        doc /* Nothing acknowledged is lost, whichever process is killed or paused. */
    }

    requirement <P2> noFalsePass : Promise {
        doc /* Only a check that ran on an exact git tree makes that tree verified, and only a verified tree lands. */
    }

    requirement <P3> jobsOutliveClients : Promise {
        doc /* A job goes on when its client closes, with no daemon to manage. */
    }

    requirement <P4> narrowWorkers : Promise {
        doc /* A worker gets its task, its folder, an allowlisted environment and the report server. */
    }

    requirement <P5> filesAreTheUsers : Promise {
        doc /* The checkout changes only when the user lands a task or asks for an edit. */
    }

    requirement <P6> shortAnswers : Promise {
        doc /* An answer fits the smallest client's limit, and points to the rest. */
        attribute maxCharacters : Natural = 12000;
        attribute characters : Natural;
        require constraint { characters < maxCharacters }
    }

    requirement fencedWrites : Promise {
        doc /* A writer that has lost the ledger's lock cannot commit. */
    }

    requirement consistentGraph : Promise {
        doc /* An index or a clean that fails or is killed leaves the model graph as it was. */
    }

    #derivation connection {
        end #original ::> nothingLost;
        end #derive ::> fencedWrites;
        end #derive ::> consistentGraph;
    }
}
