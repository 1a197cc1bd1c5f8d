/** The stated limits. Past one, tempodag refuses at once and names it. */
export const LIMITS = {
  tasksPerDag: 20_000,
  itemsPerMap: 200_000,
  outputBytes: 64 * 1024 * 1024,
  paramsBytes: 256 * 1024,
  /** Of one value in a memo. With its small neighbours, it fits the 40 KB of Temporal Cloud. */
  memoBytes: 32 * 1024,
  /** It travels in the keeper's memo. */
  markedOutputBytes: 16 * 1024,
  /** Many readers of JSON recurse, and some overflow their stack at 1,000. */
  jsonDepth: 200,
  progressBytes: 16 * 1024,
  /** For one task or item, between reruns. Each adds a timer and an activity to its run's history. */
  retryAfters: 100,
  /** The offsets in one DAG's `restate`. */
  restates: 10,
  metricsPerTask: 20,
  warningsPerTask: 20,
  warningLength: 500,
  logBytesPerAttempt: 16 * 1024 * 1024,
  intervalsPerRequest: 1_000_000,
  /** Runs without a time schedule cannot be merged into ranges, so the ledger keeps only the newest. */
  unscheduledRunsInLedger: 2_000,
  /** For each DAG, beside those whose pass has yet to end. Each takes about 20 bytes of the keeper's memo. */
  triggerIds: 1_000,
  /** Of a `workflow` or `activity` task, and of each item of one. They stay in the run's history as they are. */
  externalArgsBytes: 256 * 1024,
  externalItemArgsBytes: 16 * 1024,
  /** In one run, which cannot continue as new while any is under way. */
  externalCallsAtOnce: 500,
  approvalMessageCharacters: 4_000,
  assetDataBytes: 16 * 1024,
  /** `simulate` gives up on a sensor with no timeout after about a week of checks, at one a minute. */
  simulatedChecks: 10_000,
  /** For the passes that reruns have replaced in one open run. */
  replacedPassesBytes: 256 * 1024,
} as const;
