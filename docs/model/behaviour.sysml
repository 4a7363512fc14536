package Behaviour {
    private import Messages::*;

    action def RunTask {
        doc /* From a goal to a change that a machine has checked. */
        in item goal : Goal;

        first start;
        then action work { out item patch : Patch; }
        then action check { in item patch : Patch; out item evidence : Evidence; }
        then action review { out item verdict : Verdict; }
        then done;

        flow work.patch to check.patch;
    }

    state def TaskStatus {
        doc /* The main statuses of a task. */
        entry;
        then queued;

        state queued;
        state working;
        state checking;
        state reviewing;
        state verified;
        state needsReview;
        state landed;

        transition first queued then working;
        transition first working accept Patch then checking;
        transition passes first checking accept evidence : Evidence if evidence.passed then reviewing;
        transition repair first checking accept evidence : Evidence if not evidence.passed then working;
        transition giveUp first checking then needsReview;
        transition first reviewing accept Verdict then verified;
        transition land first verified then landed;
    }
}
