/** The stated limits. Past one, tempodag refuses at once and names it. */
export const LIMITS = {
  tasksPerDag: 20_000,
  itemsPerMap: 200_000,
  outputBytes: 64 * 1024 * 1024,
  paramsBytes: 256 * 1024,
  logBytesPerAttempt: 16 * 1024 * 1024,
  intervalsPerRequest: 1_000_000,
} as const;
