import type { ComponentChildren } from 'preact';
import { useEffect } from 'preact/hooks';
import { ago } from '../../../base/duration.ts';
import { useNow } from '../live.ts';
import { describeStatus, type Tone } from '../words.ts';

const ICONS = {
  good: 'M3.5 8.5l3 3 6-7',
  bad: 'M4 4l8 8M12 4l-8 8',
  attention: 'M8 3v6M8 12.5v.5',
  busy: 'M8 2.5A5.5 5.5 0 1 1 2.5 8',
  quiet: 'M4 8h8',
  machine: 'M8 1.5l5.5 2V8c0 3-2.2 5.3-5.5 6.5C4.7 13.3 2.5 11 2.5 8V3.5z',
  agent: 'M2.5 3h11v8H7.5l-3 2.8V11h-2z',
};

export function Icon({ name }: { name: keyof typeof ICONS }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return (
    <span class={`badge ${tone}`}>
      <Icon name={tone} />
      <span>{children}</span>
    </span>
  );
}

export function Status({ kind, status, reason }: { kind: string; status: string; reason?: string | null }) {
  const { label, tone } = describeStatus(kind, status, reason);
  return <Badge tone={tone}>{label}</Badge>;
}

export function Ago({ at }: { at?: string | null }) {
  const [time, now] = [Date.parse(at ?? ''), useNow(30_000)];
  if (Number.isNaN(time)) return null;
  return (
    <time dateTime={new Date(time).toISOString()} title={new Date(time).toString()}>
      {ago(at, now)}
    </time>
  );
}

/** The address comes from outside, so only https becomes a link. */
export function OutsideLink({ url }: { url: string }) {
  if (!url.startsWith('https://')) return <span>{url}</span>;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      {url.slice('https://'.length)}
    </a>
  );
}

export function Problem({ children }: { children: ComponentChildren }) {
  return (
    <p class="notice bad" role="alert">
      {typeof children === 'string' ? <Sentence text={children} /> : children}
    </p>
  );
}

/** One of our own sentences, in which backticks mark a command. */
export function Sentence({ text }: { text: string }) {
  return <>{text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

/** A `Sentence` as a paragraph. */
export function Paragraph({ text, ...attributes }: { text: string; class: string }) {
  return (
    <p {...attributes}>
      <Sentence text={text} />
    </p>
  );
}

export function Bullets({ items }: { items: string[] }) {
  return items.length === 0 ? null : (
    <ul class="bullets">
      {items.map((item, index) => (
        <li key={index}>{item}</li>
      ))}
    </ul>
  );
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Dev Triangle`;
  }, [title]);
}
