import { useMemo, useState } from 'preact/hooks';
import { jobPath } from '../api.ts';
import { size } from '../format.ts';
import { Problem } from '../parts/basics.tsx';
import { type FileDiff, filesOf } from './patch.ts';
import { useText } from './use-text.ts';

/** A longer file starts folded, so that a lock file does not bury the change. */
const MAX_OPEN_LINES = 500;
const SIGNS = { added: '+', removed: '−', same: '', note: '' };

export function Diff({ id }: { id: string }) {
  const { text, warning, more, error } = useText(jobPath(id, 'patch'));
  const files = useMemo(() => (text ? filesOf(text) : []), [text]);
  return (
    <>
      {text === '' && <p class="empty">There is no change to show.</p>}
      {warning && <p class="notice attention">{warning}</p>}
      {files.map((file, index) => (
        <File key={index} {...file} />
      ))}
      {error && <Problem>{error}</Problem>}
      {more && (
        <button type="button" onClick={more.load}>
          Show more of the diff ({size(more.bytes)} left)
        </button>
      )}
    </>
  );
}

export function DiffStat({ insertions, deletions }: { insertions: number; deletions: number }) {
  return (
    <span class="stat">
      <span class="mark good">+{insertions}</span> <span class="mark bad">−{deletions}</span>
    </span>
  );
}

function File({ name, facts, lines }: FileDiff) {
  const [isOpen, setOpen] = useState(lines.length <= MAX_OPEN_LINES);
  const amount = (kind: string) => lines.filter((line) => line.kind === kind).length;
  return (
    <details class="file" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <code>{name}</code>
        {facts.map((fact) => (
          <span key={fact} class="pill">
            {fact}
          </span>
        ))}
        <span class="end">
          <DiffStat insertions={amount('added')} deletions={amount('removed')} />
        </span>
      </summary>
      {isOpen &&
        lines.map(({ kind, text, before, after }, index) => (
          <div key={index} class={`diff-line ${kind}`}>
            <span>{before}</span>
            <span>{after}</span>
            <span>{SIGNS[kind]}</span>
            <code>{text}</code>
          </div>
        ))}
    </details>
  );
}
