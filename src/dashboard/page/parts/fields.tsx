interface SelectProps {
  label: string;
  value: string;
  options: Iterable<readonly [value: string, name: string]>;
  onChange(value: string): void;
  title?: string;
  class?: string;
}

export function Select({ label, options, onChange, ...attributes }: SelectProps) {
  return (
    <select aria-label={label} {...attributes} onChange={(event) => onChange(event.currentTarget.value)}>
      {[...options].map(([value, name]) => (
        <option key={`${value} ${name}`} value={value}>
          {name}
        </option>
      ))}
    </select>
  );
}

interface RadiosProps {
  name: string;
  value: string;
  /** The words for each value. */
  options: Record<string, string>;
  onChange(value: string): void;
}

export function Radios({ name, value, options, onChange }: RadiosProps) {
  return Object.entries(options).map(([option, label]) => (
    <label key={option}>
      <input type="radio" name={name} checked={option === value} onChange={() => onChange(option)} />
      <span>{label}</span>
    </label>
  ));
}
