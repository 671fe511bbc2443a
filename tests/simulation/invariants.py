"""What must hold in every history.

The checks use what really happened in the models, and none of the controller's own logic.
"""

# Checked in judge.py
NO_OVERLAP = "no two runs of one Pulumi stack overlap"
ONE_OWNER = "no two Stacks own one Pulumi stack"
IDENTITY_FIRST = "no run starts before its identity is stored"
ASKED_FOR = "nothing is destroyed unless it was asked for"
NO_TAKEOVER = "no Stack changes what another has deployed, unless a person says so"
STILL_WANTED = "nothing is destroyed while a live Stack wants it, unless a person says so"
SKIP_IS_TOLD = "a destroy that does not happen leaves an Event"
FINALIZER_LAST = "no finalizer goes before its destroy has succeeded"
RECORDED_ONCE = "each run's result is recorded once"
PODS_BOUNDED = "at most --max-workspaces pods of Stacks have not ended"
READ_ONLY = "no plan or drift check changes the state"
HELD_OFF = "no run starts while a person has the workspace"
USERS_PROJECT = "nothing that can deploy gets a project other than the user's whole one"
NO_SECOND_CREATE = "no unfinished create is repeated before a person has decided"

# Checked in plan_checks.py
APPROVED = "no gated step or value runs unless exactly it was approved, and only once"
APPROVAL_HOLDS = "no volatile value, and no commit with the same selected files, voids an approval"
ADOPTED_WITH_CARE = "no first update deletes or replaces the CLI's resources without approval"
NO_NEEDLESS_WAIT = "a plan needs approval only for the rule, an adoption, a rejection or a proposal"
CHECKED_AGAIN = "an approved plan is made again before its run, and the agent checks its id"
POLICY_FIRST = "no update begins if a policy refuses its program"

# Checked in early_approval_checks.py
EARLY_APPROVAL_IS_EXACT = "an early approval never lets another plan run, and serves once"
EARLY_APPROVAL_HOLDS = "if the plan after the merge is the approved one, it runs without waiting"

# Checked in preview_pod_checks.py
PREVIEW_ONLY_PLANS = "a preview's pod gets one plan, and no other run, and creates no stack"
PREVIEW_POD_IS_APART = "no Stack's run or hold uses a pod that has loaded a preview's source"
PREVIEWS_ARE_ALLOWED = "no preview gets a pod unless its Stack allows previews"
PREVIEW_HAS_OWN_CREDENTIALS = "a preview's pod has the previews' account and Secrets"
PREVIEW_PODS_BOUNDED = "the pods that work on previews keep to their limit, and to one for a Stack"

# Checked in preview_checks.py and world.py
PREVIEW_CHANGES_NOTHING = "a preview changes neither its Stack's status nor the backend"
PREVIEW_IS_TRUE = "a preview's plan was really made, and for its present revision"
PREVIEW_PLANNED_ONCE = "a preview without a pull request keeps its result"
PREVIEWS_SETTLE = "every preview gets a result, unless its Stack is suspended"
PREVIEW_IS_CURRENT = "a pull request's preview settles at the present spec, state and base"
PREVIEW_PODS_GO = "no preview's pod is left once all has settled"

# Checked in preview_record_checks.py
PREVIEW_RECORD_STAYS = "the StackRun of a preview's result, or of an early approval, is kept"
PREVIEW_RECORDS_BOUNDED = "no other StackRuns of previews are kept, but for the last few"

# Checked in signature_checks.py
NAME_IS_KEPT = "a run and its record have the name and comment of the very request that it used"
VERIFIED_IS_TRUE = "a name is verified exactly if the policy was in force when it was taken in"

# Checked in rejection_checks.py
REJECTED_NEVER_RUNS = "no run follows a rejected plan, and its id never comes again"
REJECTED_RESTS = "nothing is planned or updated with the inputs of the rejected plan"
REJECTION_LASTS = "a rejection outlasts failures, other plans and rollbacks"
REJECTION_ENDS = "a rejection goes when another update starts, or the Stack is Ready at its source"
REJECTION_VOIDS_PLANNING = "a plan that is under way at a rejection is void"
NO_UNASKED_RETURN = "after the rejection of a plan that would have run, a change needs approval"
REJECTION_IS_TOLD = "a rejection leaves an Event, which names the plan that was rejected"

# Checked in rollback_checks.py
ROLLBACK_IS_APPROVED = (
    "a rollback's first update follows a plan that is approved, even an empty one"
)
ROLLBACK_LASTS = "a rollback lasts until a person ends it, or a commit brings other files"
ROLLBACK_ENDS = "the status has no rollback or proposal that has ended, or has not begun"
PROPOSAL_IS_HARMLESS = "a proposal's failed plan is no last update, and is not tried again"
REQUEST_COUNTS_ONCE = "a request for a rollback counts once, and only after a new poll"
ROLLBACK_NEEDS_GIT = "a Stack without git runs nothing while it is asked to roll back"

# Checked in window_checks.py
NO_START_WHILE_CLOSED = "no update or destroy starts while closed, except once for an override"
OVERRIDE_IS_RECORDED = "a run and its record name the window that it has overridden"
OPENING_IS_RIGHT = "a waiting Stack names a window that is closed, and the true next opening"
STARTS_AT_OPENING = "a waiting Stack goes on at the opening, and answers a change to a Freeze"
WINDOWS_ARE_NO_EDIT = "a change to spec.windows alone is no edit for runs and plans"
RESYNC_STAYS_READY = "a Stack stays Ready if a closed window holds back only a resync"

# Checked in refresh_checks.py
REFRESHED_ONCE = "a request for a refresh gives runs with one until one succeeds, and then no more"

# Checked in round_checks.py
ROUND_IS_NO_FAILURE = "a round is recorded as stopped, and never reported as a failure"
ROUNDS_BOUNDED = "a Stack stalls at the tenth round in a row, or at the same refusal twice"
READY_MEANS_DONE = "no Stack is Ready while a round has left its update half done"
UNPLANNABLE_IS_TRUE = "a Stack is Unplannable only if a plan has to bind its update"

# Checked in diff_checks.py
DIFF_HAS_RECORD = "a record with steps has their StackDiff, and no StackDiff outlives its record"
DIFF_STAYS_PRIVATE = "no diff reaches a status, a record or an Event"

# Checked in condition_checks.py
CONDITIONS_AGREE = "the conditions agree with each other"
STATE_AGREES = "status.state agrees with the conditions"

# Checked in input_checks.py
NOT_STALE = "a run has the Secret as it was when the run became due, or newer"
REAL_OUTPUTS = "a run gets another Stack's real output, and a secret one as a secret"
SKIP_IS_SAFE = "a revision is skipped only if it changes none of the Stack's paths"
NO_NEEDLESS_RUN = "no run repeats a successful one, unless something that it uses has changed"
SHARING_IS_ALLOWED = "no update uses a source in another namespace, unless the manager allows it"

# Checked in record_checks.py
ONE_RECORD = "each attempt that has ended has one StackRun, where records can be kept"
RECORD_AGREES = "a StackRun has the result that the status gives its attempt"
RECORDS_BOUNDED = "a Stack keeps its newest StackRuns, last failure and approved plans, and no more"
CHANGES_ARE_MARKED = "a StackRun says that its run has changed nothing exactly if that is known"
DESTROY_RECORD_LASTS = "a destroy's StackRuns outlive their Stack for the retention time, no longer"

# Checked in poll_checks.py
POLLS_BOUNDED = "Stacks share one poll of a repository, and each poll has a cause"
POLL_STARTS_NOTHING = "a request to poll starts no run and no pod if nothing has moved"
FRESH_COMMIT = "a run's commit has been its branch's head since the Stack's last edit or request"

# Checked in pod_agent.py
HAS_RUNTIME = "a project is installed and run only in an image that has its runtime"

# Checked in settling.py, world.py and event_loop.py
SETTLES = "every Stack settles at its latest inputs or stalls with a reason"
QUIET = "nothing is written once the Stacks have settled"
NO_HOT_LOOP = "the manager pauses between tries"
NO_CRASH = "nothing crashes"
