import { useCallback, useMemo, useState } from 'preact/hooks';
import { plural } from '../../../../base/plural.ts';
import type { ChangedFile } from '../../../api/diff/files.ts';
import { useComments } from '../drafts.ts';
import { type Compared, filesPath } from './address.ts';
import { File } from './file.tsx';
import type { Mark } from './marks.ts';
import type { Visit } from './notes.tsx';
import { Tree } from './tree.tsx';

/** A change up to this size is loaded whole, so that the browser's own search finds all of it. */
const SMALL = { files: 30, lines: 2000 };
const FILES_AT_ONCE = 1500;
const NO_MARKS: Mark[] = [];

interface FilesProps {
  jobId: string;
  compared: Compared;
  files: ChangedFile[];
  marks: Mark[];
  commentOn?: string;
  viewed: Set<string>;
  setViewed(fileId: string, isViewed: boolean): void;
  isSplit: boolean;
  isNarrow: boolean;
  visit?: Visit;
  setVisit(visit: Visit): void;
}

/** The tree of a change's files, and beside it the files. */
export function Files({ files, compared, marks, viewed, isNarrow, visit, setVisit, ...shared }: FilesProps) {
  const [filter, setFilter] = useState('');
  const [limit, setLimit] = useState(FILES_AT_ONCE);
  const comments = useComments(shared.jobId);
  const [listed, left] = useMemo(() => {
    const isWanted = ({ path }: ChangedFile) => path.toLowerCase().includes(filter.toLowerCase());
    const matching = files.filter(isWanted);
    const visited = files.find(({ id }) => id === visit?.fileId && visit.mark);
    const first = matching.slice(0, limit);
    return [visited && !first.includes(visited) ? [...first, visited] : first, matching.length - first.length];
  }, [files, filter, limit, visit]);
  const marksByFile = useMemo(
    () => new Map(marks.map(({ file }) => [file.id, marks.filter((mark) => mark.file === file)])),
    [marks],
  );
  const goTo = useCallback((fileId: string) => setVisit({ fileId }), [setVisit]);
  const lines = files.reduce((sum, { insertions, deletions }) => sum + insertions + deletions, 0);
  const isKept = files.length <= SMALL.files && lines <= SMALL.lines;

  return (
    <div class="review-columns">
      <details class="file-tree" open={!isNarrow}>
        <summary>{plural(files.length, 'file')}</summary>
        <nav aria-label="Changed files">
          <input
            type="search"
            aria-label="Filter the files"
            placeholder="Filter"
            value={filter}
            onInput={(event) => setFilter(event.currentTarget.value)}
          />
          <Tree files={listed} viewed={viewed} marks={marksByFile} goTo={goTo} />
        </nav>
      </details>
      <div class="files">
        {listed.map((file) => (
          <File
            key={file.id}
            {...shared}
            file={file}
            source={filesPath(shared.jobId, compared, file.id)}
            marks={marksByFile.get(file.id) ?? NO_MARKS}
            commented={comments.flatMap(({ fileId, lineKey }) => (fileId === file.id ? lineKey : [])).join(' ')}
            visit={visit?.fileId === file.id ? visit : undefined}
            isKept={isKept}
            isViewed={viewed.has(file.id)}
          />
        ))}
        {listed.length === 0 && <p class="empty">No file's path has “{filter}”.</p>}
        {left > 0 && (
          <button type="button" onClick={() => setLimit(limit + FILES_AT_ONCE)}>
            Show more ({plural(left, 'file')} left)
          </button>
        )}
      </div>
    </div>
  );
}
