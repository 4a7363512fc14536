// The dashboard's page bundles this file, so it imports none of Node's modules.
import prettyMs from 'pretty-ms';

/** "340ms", "2.5s", "1m 20s". Clocks differ and old records lack times, so a negative or unknown span is zero. */
export function formatDuration(ms: number): string {
  return prettyMs(Math.max(ms, 0) || 0, { unitCount: 2, secondsDecimalDigits: ms < 10_000 ? 1 : 0 });
}

/** "just now", "5m ago", "3d ago"; empty when the time is unknown. */
export function ago(time: string | null | undefined, now = Date.now()): string {
  const ms = now - Date.parse(time ?? '');
  if (Number.isNaN(ms)) return '';
  return ms < 60_000 ? 'just now' : `${prettyMs(ms, { compact: true })} ago`;
}

/** "at 15:05", or "on Jan 2 at 15:05" when that is not today, by this machine's clock. */
export function clockTime(iso: string): string {
  const time = new Date(iso);
  const at = `at ${time.toTimeString().slice(0, 5)}`;
  return time.toDateString() === new Date().toDateString()
    ? at
    : `on ${time.toDateString().slice(4, 10).replace(' 0', ' ')} ${at}`;
}
