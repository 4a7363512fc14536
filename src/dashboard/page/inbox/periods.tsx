import { withQuery } from '../api.ts';

interface PeriodsProps {
  path: string;
  /** The hours of each, by its name. The one without any is the default. */
  periods: Record<string, string | undefined>;
  hours: string | undefined;
}

export function Periods({ path, periods, hours }: PeriodsProps) {
  return (
    <nav class="segments" aria-label="Period">
      {Object.entries(periods).map(([name, value]) => (
        <a key={name} href={withQuery(path, { hours: value })} aria-current={hours === value || undefined}>
          {name}
        </a>
      ))}
    </nav>
  );
}
