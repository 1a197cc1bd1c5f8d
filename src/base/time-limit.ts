/** Aborts with `signal` or after `ms`. On Node 20, an `AbortSignal.timeout` inside `any` can be collected unfired. */
export function timeLimit(signal: AbortSignal, ms: number): AbortSignal {
  const late = new AbortController();
  setTimeout(() => late.abort(new DOMException('It took too long.', 'TimeoutError')), ms).unref();
  return AbortSignal.any([signal, late.signal]);
}
