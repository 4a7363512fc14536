import { memo } from 'preact/compat';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { plural } from '../../../../base/plural.ts';
import type { FileView } from '../../../api/diff/diffs.ts';
import type { ChangedFile } from '../../../api/diff/files.ts';
import { size } from '../../format.ts';
import { Failed } from '../failed.tsx';
import { useFetch } from '../use-fetch.ts';
import { factsOf } from './facts.ts';
import { useNearness } from './nearness.ts';
import { MarkNote } from './notes.tsx';
import { DiffStat } from './stat.tsx';
import { Table, type TableProps } from './table.tsx';

/** A longer diff waits to be asked for, so that a lock file does not bury the change. */
const MAX_UNASKED_LINES = 500;
const LINE_PIXELS = 20;

interface FileProps extends TableProps {
  /** The route of its lines. */
  source: string;
  /** It is loaded wherever it is, and not only near the window. */
  isKept?: boolean;
  isViewed?: boolean;
  setViewed?(fileId: string, isViewed: boolean): void;
}

export const File = memo(({ source, isKept, isViewed, setViewed, ...table }: FileProps) => {
  const { file, marks, commented, visit } = table;
  const section = useRef<HTMLElement>(null);
  const [isOpen, setOpen] = useState(!isViewed);
  const [isAsked, setAsked] = useState(false);
  const changed = file.insertions + file.deletions;
  const isHeld = changed > MAX_UNASKED_LINES && !isAsked && !commented && !visit?.mark;
  const { isNear, height } = useNearness(section, false, '.file-body');
  const { data, error, retry } = useFetch<FileView>(isOpen && !isHeld && (isNear || isKept) ? source : undefined);
  const facts = factsOf(file);
  const takeFocus = () => section.current?.querySelector('button')?.focus({ preventScroll: true });

  useLayoutEffect(() => setOpen(!isViewed), [isViewed]);
  useLayoutEffect(() => {
    if (!visit || visit.isDone) return;
    setOpen(true);
    if (visit.mark) setAsked(true);
    section.current?.scrollIntoView();
    takeFocus();
  }, [visit]);
  // Folding a file that was read to its end must not leave the window somewhere in a later one.
  const keepInView = () => section.current && isAbove(section.current) && section.current.scrollIntoView();

  const body = () => {
    if (error) return <Failed message={error.message} retry={retry} />;
    if (isHeld) {
      return (
        <p class="fold">
          <button
            type="button"
            onClick={() => {
              takeFocus();
              setAsked(true);
            }}
          >
            Show the {plural(changed, 'changed line')}
          </button>
        </p>
      );
    }
    if (!data) return <div aria-busy="true" style={{ height: `${height ?? pixelsOf(file)}px` }} />;
    return (
      <>
        {data.warning && <p class="file-remark attention">{data.warning}</p>}
        {data.hunks.length > 0 ? (
          <Table {...table} hunks={data.hunks} />
        ) : (
          <>
            <p class="file-remark">{whyNoLines(data, table)}</p>
            {marks.map((mark) => (
              <MarkNote key={mark.key} mark={mark} visit={visit} />
            ))}
          </>
        )}
      </>
    );
  };

  return (
    <article ref={section} class="file" aria-label={file.path} data-file={file.id}>
      <header>
        <button
          type="button"
          class="file-name"
          aria-expanded={isOpen}
          onClick={() => {
            keepInView();
            setOpen(!isOpen);
          }}
        >
          {file.path}
        </button>
        {facts.map((fact) => (
          <span key={fact} class="pill">
            {fact}
          </span>
        ))}
        <span class="end">
          {changed > 0 && <DiffStat {...file} />}
          {setViewed && (
            <label>
              <input
                type="checkbox"
                checked={isViewed}
                onChange={() => {
                  keepInView();
                  setViewed(file.id, !isViewed);
                }}
              />
              Viewed
            </label>
          )}
        </span>
      </header>
      {isOpen && <div class="file-body">{body()}</div>}
    </article>
  );
});

function isAbove(element: HTMLElement): boolean {
  return element.getBoundingClientRect().top < 0;
}

/** About how tall a file's lines will be. */
export function pixelsOf({ insertions, deletions }: ChangedFile): number {
  const changed = insertions + deletions;
  return (changed > MAX_UNASKED_LINES ? 2 : changed + 4) * LINE_PIXELS;
}

function whyNoLines({ withheld, oldBytes, newBytes }: FileView, { file, jobId }: TableProps): string {
  const sizes = [oldBytes, newBytes].flatMap((bytes) => (bytes === undefined ? [] : size(bytes))).join(' → ');
  if (withheld === 'binary') return `A binary file${sizes && `: ${sizes}`}.`;
  if (withheld) return `Too large to show here: ${sizes}. In a terminal, run dev-triangle diff ${jobId}.`;
  return file.oldMode && file.newMode ? 'Its content is the same.' : 'An empty file.';
}
