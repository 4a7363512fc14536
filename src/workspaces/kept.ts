import { join } from 'node:path';
import { exists, writeAtomic } from '../base/files.ts';
import { stateOf, type Workspace } from './workspace.ts';

// A runner removes the folders of tasks that have gone on elsewhere, and by then no record says which of them have work
// that no commit holds. So the folder's own state does.

/** Where a runner's home folder has them afterwards. Only a person empties it. */
export const KEPT_FOLDERS = 'kept';

export function markAsKept(workspace: Pick<Workspace, 'folder'>): Promise<void> {
  return writeAtomic(join(stateOf(workspace), 'kept'), '');
}

export function isKept(workspace: Pick<Workspace, 'folder'>): Promise<boolean> {
  return exists(join(stateOf(workspace), 'kept'));
}
