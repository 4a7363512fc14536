import { GROUP_NAMES } from '../../../jobs/wording.ts';
import type { ListView } from '../../api/list.ts';
import { distinctNames } from '../format.ts';
import { Select } from '../parts/fields.tsx';
import { type Route, replaceRoute } from '../route.ts';

export type Href = (change: Route['query']) => string;

interface FiltersProps {
  list?: ListView;
  filter: Route['query'];
  href: Href;
  /** Called with the key that leaves the search box for its results. */
  onLeave(key: string): void;
}

export function Filters({ list, filter, href, onLeave }: FiltersProps) {
  const { groups = [], repositories = [], providers = [], statuses = [] } = list ?? {};
  const choice = (name: string, label: string, all: string, values: string[], names?: Map<string, string>) => {
    // The last job with the chosen status may have moved on, and the filter is still in force.
    const offered = ['', ...new Set(values.concat(filter[name] || []))];
    const options = offered.map((value) => [value, names?.get(value) ?? (value || all)] as const);
    const choose = (value: string) => replaceRoute(href({ [name]: value }));
    return <Select label={label} value={filter[name] ?? ''} options={options} onChange={choose} />;
  };
  const leave = (event: KeyboardEvent) => {
    if (event.isComposing || !['Enter', 'ArrowDown'].includes(event.key)) return;
    event.preventDefault();
    onLeave(event.key);
  };
  return (
    <div class="filters">
      <nav class="segments" aria-label="Groups">
        <a href={href({ group: undefined })} aria-current={filter.group ? undefined : 'true'}>
          All
        </a>
        {groups.map(({ group, count }) => (
          <a key={group} href={href({ group })} aria-current={filter.group === group ? 'true' : undefined}>
            {GROUP_NAMES[group]} <span class="count">{count.toLocaleString('en')}</span>
          </a>
        ))}
      </nav>
      <input
        type="search"
        aria-label="Search"
        placeholder="Search, or paste an id"
        maxLength={200}
        value={filter.search ?? ''}
        onInput={(event) => replaceRoute(href({ search: event.currentTarget.value }))}
        onKeyDown={leave}
      />
      {choice('status', 'Status', 'Any status', statuses)}
      {choice('repoPath', 'Repository', 'Any repo', repositories, distinctNames(repositories))}
      {choice('provider', 'Provider', 'Any agent', providers)}
    </div>
  );
}
