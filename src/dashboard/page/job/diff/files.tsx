import type { ComponentChild } from 'preact';
import { useCallback, useMemo, useRef, useState } from 'preact/hooks';
import { batchesOf } from '../../../../base/collections.ts';
import { plural } from '../../../../base/plural.ts';
import type { ChangedFile } from '../../../api/diff/files.ts';
import { useComments } from '../drafts.ts';
import { type Compared, filesPath } from './address.ts';
import { File, pixelsOf } from './file.tsx';
import type { Mark } from './marks.ts';
import { useNearness } from './nearness.ts';
import type { Visit } from './notes.tsx';
import { Tree } from './tree.tsx';

/** A change up to this size is loaded whole, so that the browser's own search finds all of it. */
const SMALL = { files: 30, lines: 2000 };
const FILES_IN_A_GROUP = SMALL.files;
const HEADER_PIXELS = 56;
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
  const comments = useComments(shared.jobId);
  const marked = visit?.mark && visit.fileId;
  const listed = useMemo(
    () => files.filter(({ id, path }) => id === marked || path.toLowerCase().includes(filter.toLowerCase())),
    [files, filter, marked],
  );
  const groups = batchesOf(listed, FILES_IN_A_GROUP);
  const marksByFile = useMemo(
    () => new Map(marks.map(({ file }) => [file.id, marks.filter((mark) => mark.file === file)])),
    [marks],
  );
  const goTo = useCallback((fileId: string) => setVisit({ fileId }), [setVisit]);
  const isKept = isSmall(files);
  const draw = (file: ChangedFile) => (
    <File
      key={file.id}
      {...shared}
      file={file}
      source={filesPath(shared.jobId, compared, file.id)}
      marks={marksByFile.get(file.id) ?? NO_MARKS}
      commented={comments.flatMap(({ fileId, lineKey }) => (fileId === file.id ? lineKey : [])).join(' ')}
      visit={visit?.fileId === file.id ? visit : undefined}
      isKept={isKept || file === listed[0]}
      isViewed={viewed.has(file.id)}
    />
  );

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
        {groups.map((group, index) => (
          <Group key={group[0]?.id} files={group} isFirst={index === 0} visit={visit} draw={draw} />
        ))}
        {listed.length === 0 && <p class="empty">No file's path has “{filter}”.</p>}
      </div>
    </div>
  );
}

export function isSmall(files: ChangedFile[]): boolean {
  const lines = files.reduce((sum, { insertions, deletions }) => sum + insertions + deletions, 0);
  return files.length <= SMALL.files && lines <= SMALL.lines;
}

interface GroupProps {
  files: ChangedFile[];
  isFirst: boolean;
  visit?: Visit;
  draw(file: ChangedFile): ComponentChild;
}

/** Files far from the window are only their room on the page, since even a thousand headers slow every frame. */
function Group({ files, isFirst, visit, draw }: GroupProps) {
  const group = useRef<HTMLDivElement>(null);
  const { isNear, height } = useNearness(group, isFirst);
  const isDrawn = isNear || isFirst || files.some(({ id }) => id === visit?.fileId);
  const room = height ?? files.reduce((sum, file) => sum + HEADER_PIXELS + pixelsOf(file), 0);
  return (
    <div ref={group} class="file-group" style={{ height: isDrawn ? '' : `${room}px` }}>
      {isDrawn && files.map(draw)}
    </div>
  );
}
