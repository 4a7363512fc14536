import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { tolerating } from '../src/base/errors.ts';
import { ifExists, writeAtomic } from '../src/base/files.ts';
import type { HomePaths } from '../src/base/home.ts';
import { sha256 } from '../src/base/text.ts';
import { emptyDocument, type LedgerDocument, parseDocument, serializeDocument } from './document.ts';
import { fenced, recoveryPath } from './fence.ts';

export interface Repair {
  /** `restarted`: there was no good copy, so only the archive's records remain. */
  outcome: 'healthy' | 'restored' | 'restarted';
  ledgerPath: string;
  /** How many records jobs.json holds afterwards. */
  records: number;
  /** Where the damaged files went. */
  setAside: string[];
}

/** Sets a damaged jobs.json aside and puts the recovery copy in its place. A readable ledger is left alone. */
export function repairLedger(paths: HomePaths): Promise<Repair> {
  return fenced(paths, async (commit) => {
    const ledger = await inspect(paths.ledger);
    const recovery = ledger.document ? {} : await inspect(recoveryPath(paths));
    if (ledger.document || (!ledger.bytes && !recovery.bytes)) {
      return {
        outcome: 'healthy',
        ledgerPath: paths.ledger,
        records: ledger.document?.records.size ?? 0,
        setAside: [],
      };
    }

    const setAside: string[] = [];
    for (const { bytes, document } of [ledger, recovery]) {
      if (!bytes || document) continue;
      const path = join(paths.home, `jobs.damaged-${sha256(bytes).slice(0, 8)}.json`);
      await writeAtomic(path, bytes, 0o600);
      setAside.push(path);
    }
    const restored = recovery.document ?? emptyDocument();
    await commit(serializeDocument({ ...restored, commit: restored.commit + 1 }));
    const outcome = recovery.document ? 'restored' : 'restarted';
    return { outcome, ledgerPath: paths.ledger, records: restored.records.size, setAside };
  });
}

async function inspect(path: string): Promise<{ bytes?: Buffer; document?: LedgerDocument }> {
  const bytes = await ifExists(readFile(path));
  return { bytes, document: bytes && (await tolerating(['ledger_damaged'], parseDocument(bytes, path))) };
}
