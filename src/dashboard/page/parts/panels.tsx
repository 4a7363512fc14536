import type { ComponentChildren } from 'preact';
import { Icon } from './basics.tsx';

interface PanelProps {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Panel({ title, aside, children }: PanelProps) {
  return (
    <section class="panel" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** For what Dev Triangle ran or measured itself. Nothing that an agent said may go in one. */
export function MachinePanel({ title, aside, children }: PanelProps) {
  return (
    <section class="panel machine" aria-label={title}>
      <header>
        <Icon name="machine" />
        <h2>{title}</h2>
        <span class="source">checked by machine</span>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function AgentPanel({ title, agent, aside, children }: PanelProps & { agent: string }) {
  return (
    <section class="panel agent" aria-label={title}>
      <header>
        <Icon name="agent" />
        <h2>{title}</h2>
        <span class="source">said by {agent}, not checked</span>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** Rows without a value are left out. */
export function Facts({ rows }: { rows: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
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
