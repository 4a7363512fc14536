import { distinctNames } from './format.ts';

interface RepositorySelectProps {
  repositories: string[];
  value: string | undefined;
  /** What to call the choice of none, where there is one. */
  none?: string;
  onChange(repoPath: string): void;
}

export function RepositorySelect({ repositories, value = '', none, onChange }: RepositorySelectProps) {
  return (
    <select
      aria-label="Repository"
      title={value}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value)}
    >
      {none && <option value="">{none}</option>}
      {[...distinctNames(repositories)].map(([path, name]) => (
        <option key={path} value={path}>
          {name}
        </option>
      ))}
    </select>
  );
}
