import { memo } from 'preact/compat';
import { useMemo, useState } from 'preact/hooks';
import { groupBy } from '../../../../base/collections.ts';
import type { ChangedFile } from '../../../api/diff/files.ts';
import { Icon } from '../../parts/basics.tsx';
import { fateOf } from './facts.ts';
import type { Mark } from './marks.ts';
import { DiffStat } from './stat.tsx';

/** With more, the folders start closed. */
const MAX_UNFOLDED_FILES = 200;

type Entry = ChangedFile | Folder;

interface Folder {
  name: string;
  entries: Entry[];
}

interface TreeProps {
  files: ChangedFile[];
  viewed: Set<string>;
  marks: Map<string, Mark[]>;
  goTo(fileId: string): void;
}

export function Tree({ files, viewed, marks, goTo }: TreeProps) {
  const top = useMemo(() => entriesOf(files, ''), [files]);
  const [toggled, setToggled] = useState(new Map<string, boolean>());
  const isOpen = (folder: string) => toggled.get(folder) ?? files.length <= MAX_UNFOLDED_FILES;
  const list = (entries: Entry[], path = '') => (
    <ul>
      {entries.map((entry) =>
        'entries' in entry ? (
          <li key={`${entry.name}/`}>
            <details
              open={isOpen(path + entry.name)}
              onToggle={({ currentTarget: { open } }) =>
                setToggled((last) => new Map(last).set(path + entry.name, open))
              }
            >
              <summary>{entry.name}</summary>
              {isOpen(path + entry.name) && list(entry.entries, `${path}${entry.name}/`)}
            </details>
          </li>
        ) : (
          <Leaf key={entry.id} file={entry} isViewed={viewed.has(entry.id)} marks={marks.get(entry.id)} goTo={goTo} />
        ),
      )}
    </ul>
  );
  return list(top);
}

interface LeafProps extends Pick<TreeProps, 'goTo'> {
  file: ChangedFile;
  isViewed: boolean;
  marks?: Mark[];
}

const Leaf = memo(({ file, isViewed, marks = [], goTo }: LeafProps) => {
  const alarm = (['bad', 'attention'] as const).find((tone) => marks.some((mark) => mark.tone === tone));
  const fate = fateOf(file);
  const remarks = [fate, alarm && 'with findings', isViewed && 'viewed'].filter(Boolean).join(', ');
  return (
    <li>
      <button type="button" class={`leaf ${fate}`} title={`${file.path}: ${remarks}`} onClick={() => goTo(file.id)}>
        {isViewed ? (
          <Icon name="good" />
        ) : (
          <span class="fate" aria-hidden="true" data-letter={fate === 'new' ? 'A' : fate[0]} />
        )}
        <span class="leaf-name">{file.path.split('/').at(-1)}</span>
        {alarm && <span class={`alarm ${alarm}`} />}
        {file.insertions + file.deletions > 0 && <DiffStat {...file} />}
      </button>
    </li>
  );
});

/** In the files' own order. A folder that holds only another shares its row. */
function entriesOf(files: ChangedFile[], prefix: string): Entry[] {
  const groups = groupBy(files, ({ id, path }) => /^[^/]*\//.exec(path.slice(prefix.length))?.[0] ?? id);
  return [...groups].flatMap(([key, group]): Entry | Entry[] => {
    if (!key.endsWith('/')) return group;
    const entries = entriesOf(group, prefix + key);
    const [only] = entries;
    const isChain = entries.length === 1 && only && 'entries' in only;
    return isChain ? { name: key + only.name, entries: only.entries } : { name: key.slice(0, -1), entries };
  });
}
