// The names by which the client reaches a run's workflow. They are stored in Temporal, so none may change.

/** Takes a `Question` and gives a `Reply`. */
export const ASK_QUERY = 'ask';

/** Takes a task's name and a `Decision`. It gives the reason if it refuses. */
export const DECIDE_UPDATE = 'decide';

/** The type of a failed run's `ApplicationFailure`, whose first detail is its record. */
export const RUN_FAILED = 'RunFailed';

/**
 * The SDK sends no details with a cancellation. So a cancelled run sets this memo to its record and at once removes it,
 * which leaves the record at the end of its history and keeps listings small.
 */
export const RECORD_MEMO_KEY = 'tempodagRecord';
