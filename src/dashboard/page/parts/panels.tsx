import type { ComponentChildren } from 'preact';
import { Icon } from './basics.tsx';

interface PanelProps {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

/** Where a panel's content comes from. Its kind gives the panel an icon and a look. */
type Source = { kind: 'machine' | 'agent'; words: string };

export function Panel({ title, aside, source, children }: PanelProps & { source?: Source }) {
  return (
    <section class={source ? `panel ${source.kind}` : 'panel'} aria-label={title}>
      <header>
        {source && <Icon name={source.kind} />}
        <h2>{title}</h2>
        {source && <span class="source">{source.words}</span>}
        {aside}
      </header>
      {children}
    </section>
  );
}

/** For what Dev Triangle ran or measured itself. Nothing that an agent said may go in one. */
export function MachinePanel(props: PanelProps) {
  return <Panel {...props} source={{ kind: 'machine', words: 'checked by machine' }} />;
}

export function AgentPanel({ agent, ...props }: PanelProps & { agent: string }) {
  return <Panel {...props} source={{ kind: 'agent', words: `said by ${agent}, not checked` }} />;
}

/** Rows without a value are left out. */
export function Facts({ rows, look = 'facts' }: { rows: Record<string, ComponentChildren>; look?: string }) {
  return (
    <dl class={look}>
      {Object.entries(rows)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
