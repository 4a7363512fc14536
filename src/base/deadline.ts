const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * Aborts when `signal` does, or after `ms`. `AbortSignal.any` holds its sources weakly, so a signal from
 * `AbortSignal.timeout` can be collected before it fires. This one is held by its timer.
 */
export function withDeadline(signal: AbortSignal | undefined, ms: number): AbortSignal {
  const deadline = new AbortController();
  const expire = () => deadline.abort(new DOMException('The time is up.', 'TimeoutError'));
  setTimeout(expire, Math.min(ms, MAX_TIMER_MS)).unref();
  return signal ? AbortSignal.any([signal, deadline.signal]) : deadline.signal;
}
