export const EXIT = { failed: 1, bad_input: 2, not_found: 2, unreachable: 3, no_worker: 3, interrupted: 130 } as const;

/**
 * Aborts at the first Ctrl-C, SIGTERM or hang-up, so that the command can end in good order.
 * Another Ctrl-C ends the process at once.
 */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAt = 0;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => {
      firstAt ||= Date.now();
      // npm passes on the Ctrl-C that the terminal has already sent us, so one key press can arrive twice.
      if (name === 'SIGINT' && Date.now() - firstAt > 300) process.exit(EXIT.interrupted);
      controller.abort();
    });
  }
  return controller.signal;
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())));
}
