import { Fragment } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import {
  type ChangeData,
  type ChangeEventArgs,
  Decoration,
  Diff,
  type GutterOptions,
  getChangeKey,
  Hunk,
} from 'react-diff-view';
import { plural } from '../../../../base/plural.ts';
import type { ChangedFile, Hunk as HunkText } from '../../../api/diff/files.ts';
import { editComments, isSamePlace } from '../drafts.ts';
import { interleave, linesOf, numberOf, onlyLineEnds, type Run, runsOf } from './lines.ts';
import { lineOf, type Mark } from './marks.ts';
import { CommentNote, commentFieldId, focusLine, MarkNote, type Visit } from './notes.tsx';
import { asHunk, canColour, tokensOf } from './tokens.ts';

const UNFOLDED_LINES = 20;
const LINES_AT_ONCE = 2000;
const KINDS = { insert: 'added ', delete: 'removed ', normal: '' };

export interface TableProps {
  jobId: string;
  file: ChangedFile;
  /** The change that comments are about. Without it the job takes none. */
  commentOn?: string;
  /** The keys of the lines that have a comment, with spaces between, so that an unchanged list is equal to itself. */
  commented?: string;
  marks: Mark[];
  visit?: Visit;
  isSplit?: boolean;
}

export function Table({ hunks, ...props }: TableProps & { hunks: HunkText[] }) {
  const { jobId, file, commentOn, commented = '', marks, visit, isSplit } = props;
  const lines = useMemo(() => linesOf(hunks), [hunks]);
  const [opened, setOpened] = useState<[number, number][]>([]);
  const [limit, setLimit] = useState(LINES_AT_ONCE);
  const markNote = (mark: Mark) => <MarkNote key={mark.key} mark={mark} visit={visit} />;
  const placed = marks.map((mark) => {
    const line = lineOf(mark, lines);
    return { mark, lineKey: line && getChangeKey(line) };
  });
  const noted = new Set([...placed.flatMap(({ lineKey }) => lineKey ?? []), ...commented.split(' ').filter(Boolean)]);
  const widgets = Object.fromEntries(
    [...noted].map((lineKey) => [
      lineKey,
      <Fragment key={lineKey}>
        {placed.filter((each) => each.lineKey === lineKey).map(({ mark }) => markNote(mark))}
        {commented.split(' ').includes(lineKey) && <CommentNote jobId={jobId} fileId={file.id} lineKey={lineKey} />}
      </Fragment>,
    ]),
  );
  const { runs, left } = upTo(
    limit,
    runsOf(lines, (line) => noted.has(getChangeKey(line)), opened),
  );
  const shown = runs.flatMap((run) => (run.isFolded ? [] : run.lines));
  // A whole file is coloured rightly even where a comment or a string begins in a fold.
  const coloured = useMemo(() => canColour(lines), [lines]) ? lines : shown;
  const tokens = useMemo(() => tokensOf(file.path, coloured), [lines, coloured.length]);
  const lineEnds = useMemo(() => onlyLineEnds(lines), [lines]);

  const comment = (line: ChangeData | null) => {
    if (!line || !commentOn) return;
    const place = { fileId: file.id, lineKey: getChangeKey(line) };
    const isRemoved = line.type === 'delete';
    const draft = { ...place, path: file.path, line: numberOf(line), isRemoved, code: line.content, tree: commentOn };
    editComments(jobId, (all) =>
      all.some((each) => isSamePlace(each, place)) ? all : [...all, { ...draft, text: '' }],
    );
    // The field is drawn in a microtask, and the next key that is typed has to find it focused.
    queueMicrotask(() => document.getElementById(commentFieldId(place))?.focus());
  };
  const gutter = ({ change, side, renderDefault }: GutterOptions) =>
    (side === 'old') === (change.type === 'delete') ? (
      <button
        type="button"
        class="line-number"
        tabIndex={change === shown[0] ? 0 : -1}
        aria-label={`${commentOn ? 'Comment on ' : ''}${KINDS[change.type]}line ${numberOf(change)}`}
      >
        {numberOf(change)}
      </button>
    ) : (
      renderDefault()
    );
  const isOneSided = !file.oldMode || !file.newMode;

  return (
    <>
      {lineEnds && <p class="file-remark">Only the line ends change: {lineEnds}.</p>}
      {placed.filter(({ lineKey }) => !lineKey).map(({ mark }) => markNote(mark))}
      <Diff
        className={commentOn && 'takes-comments'}
        diffType="modify"
        viewType={isSplit && !isOneSided ? 'split' : 'unified'}
        hunks={[]}
        tokens={tokens}
        widgets={widgets}
        optimizeSelection
        renderGutter={gutter}
        gutterEvents={{ onClick: ({ change }: ChangeEventArgs) => comment(change) }}
      >
        {() =>
          runs.map((run, index) => (
            <Fragment key={run.start}>
              {index > 0 && runs[index - 1]?.lines[0]?.hunk !== run.lines[0]?.hunk && (
                <Decoration>
                  <p class="fold">Lines that the patch leaves out</p>
                </Decoration>
              )}
              {run.isFolded ? (
                <Decoration>
                  <Fold run={run} total={lines.length} open={(...range) => setOpened([...opened, range])} />
                </Decoration>
              ) : (
                <Hunk hunk={asHunk(isSplit ? interleave(run.lines) : run.lines)} />
              )}
            </Fragment>
          ))
        }
      </Diff>
      {left > 0 && (
        <p class="fold">
          <button type="button" onClick={() => setLimit(limit + LINES_AT_ONCE)}>
            Show more ({plural(left, 'line')} left)
          </button>
        </p>
      )}
    </>
  );
}

function Fold({ run, total, open }: { run: Run; total: number; open(from: number, to: number): void }) {
  const [start, end] = [run.start, run.start + run.lines.length];
  const isLong = run.lines.length > UNFOLDED_LINES;
  const button = (label: string, from: number, to: number) => (
    <button
      type="button"
      onClick={({ currentTarget }) => {
        // The button may go, so the keyboard moves to the line beside it.
        const [body, file] = [currentTarget.closest('tbody'), currentTarget.closest('.file')];
        const above = body?.previousElementSibling?.querySelector('tr:last-child [data-change-key]');
        const beside = above ?? body?.nextElementSibling?.querySelector('[data-change-key]');
        open(from, to);
        queueMicrotask(() => currentTarget.isConnected || focusLine(file, beside?.getAttribute('data-change-key')));
      }}
    >
      {label}
    </button>
  );
  return (
    <p class="fold">
      {isLong && start > 0 && button(`↓ Next ${UNFOLDED_LINES}`, start, start + UNFOLDED_LINES)}
      {isLong && end < total && button(`↑ Previous ${UNFOLDED_LINES}`, end - UNFOLDED_LINES, end)}
      {button(`Show ${plural(run.lines.length, 'unchanged line')}`, start, end)}
    </p>
  );
}

/** The runs as far as `limit` shown lines reach, and how many are left. */
function upTo(limit: number, all: Run[]): { runs: Run[]; left: number } {
  let room = limit;
  const runs = all.flatMap((run) => {
    const kept = room <= 0 ? [] : run.isFolded ? run : { ...run, lines: run.lines.slice(0, room) };
    if (!run.isFolded) room -= run.lines.length;
    return kept;
  });
  return room < 0 ? { runs, left: -room } : { runs: all, left: 0 };
}
