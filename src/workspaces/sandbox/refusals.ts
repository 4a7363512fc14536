import { posix } from 'node:path';
import type { Complaint } from './complaints.ts';
import type { Disk } from './disk.ts';
import { isWithin, type Rule, ruleFor } from './rules.ts';

const { dirname, join, relative } = posix;

const MAX_NOTICES = 3;

interface Places {
  home: string;
  /** Our own folders. No line opens one of them alone, since the evidence lies there. */
  ours: string[];
  profilePath: string;
}

/** A sentence for each of the first few complaints that the rules caused, with the line that would allow it. */
export function explainRefusals(complaints: Complaint[], rules: Rule[], places: Places, disk: Disk): string[] {
  const { home, ours, profilePath } = places;
  const notices = new Map<string, string>();
  for (const { path: written, isWrite, isFolder } of complaints) {
    const path = written.startsWith('~/') ? join(home, written.slice(1)) : written;
    const real = disk.real(path);
    const rule = ruleFor(rules, real);
    if (!rule || !(isWrite ? forbidsWriting(rule) : hides(rule, real, rules, disk))) continue;

    const wanted = isWrite ? placeToAllow(real, isFolder, home, disk) : real;
    // The longest path decides, so a line for a folder above the rule's own would change nothing.
    const place = isWithin(rule.path, wanted) ? wanted : rule.path;
    const short = isWithin(home, place) ? join('~', relative(home, place)) : place;
    const line = ours.some((folder) => isWithin(disk.real(folder), real))
      ? '"sandbox": false'
      : `"sandbox": {"${isWrite ? 'write' : 'read'}": [${JSON.stringify(short)}]}`;
    if (notices.has(line)) continue;
    const what = isWrite ? `refused a write to ${path}` : `hid ${path}`;
    notices.set(line, `The sandbox ${what}. This line in ${profilePath} would allow it: ${line}`);
  }
  return [...notices.values()].slice(0, MAX_NOTICES);
}

function forbidsWriting({ access }: Rule): boolean {
  return access === 'read' || access === 'hidden';
}

/** Whether the path is there outside and missing inside. A folder is there inside too if anything is shown in it. */
function hides({ access }: Rule, path: string, rules: Rule[], disk: Disk): boolean {
  const isShownBelow = (rule: Rule) => rule.access !== 'hidden' && rule.path !== path && isWithin(path, rule.path);
  return (access === 'hidden' || access === 'private') && disk.kind(path) !== undefined && !rules.some(isShownBelow);
}

/**
 * Mostly a file's folder, since a program that writes one file writes others beside it. Of folders that are missing
 * it is the outermost, which gets made once it is allowed.
 */
function placeToAllow(path: string, isFolder: boolean, home: string, disk: Disk): string {
  const [parent, kind] = [dirname(path), disk.kind(path)];
  if (!disk.kind(parent)) return placeToAllow(parent, true, home, disk);
  return isFolder || kind === 'folder' || (kind && parent === home) ? path : parent;
}
