import type { Finding } from '../../../../../ledger/findings.ts';
import { findingLine } from '../../../../base/test-words.ts';
import type { ChangedFile } from '../../../api/diff/files.ts';
import type { RoundView } from '../../../api/job.ts';
import { REASON_LABELS } from '../../words.ts';
import { type Line, numberOf } from './lines.ts';

/** A piece of evidence, or a verifier's claim, at its place in a changed file. */
export interface Mark {
  key: string;
  file: ChangedFile;
  tone: 'good' | 'bad' | 'attention' | 'quiet' | 'claim';
  label: string;
  text?: string;
  /** The place is a line of the new version, or else where this test is declared, or else the file. */
  line?: number;
  test?: string;
  /** The risks, by their place in the round's list, that it is a cause of. */
  risks: number[];
}

type Judged = Pick<RoundView, 'tests' | 'risks' | 'review'>;

export function marksOf(files: ChangedFile[], { tests, risks, review }: Judged): Mark[] {
  const ofTest = (key: string, { file: path, name }: Pick<Finding, 'file' | 'name'>) => {
    const file = files.find((each) => each.path === path || each.renamedFrom === path);
    const causes = risks.flatMap(({ detail }, index) => (detail.includes(`${name} (${path})`) ? index : []));
    return file ? [{ key, file, test: name, risks: causes }] : [];
  };
  const findings = (tests?.named ?? []).flatMap((finding, index) =>
    ofTest(`test-${index}`, finding).map((mark): Mark => {
      // The mark stands in the test's file, so its label need not name that.
      const label = findingLine({ ...finding, file: '' });
      return { ...mark, label, tone: toneOf(finding), text: finding.message };
    }),
  );
  const added = (tests?.newTests ?? []).flatMap((test, index) =>
    ofTest(`new-${index}`, test)
      .filter(({ file }) => !findings.some((mark) => mark.file === file && mark.test === test.name))
      .map((mark): Mark => ({ ...mark, risks: [], label: `${test.name}: new`, tone: 'good' })),
  );
  const ofRisks = risks.flatMap(({ kind, detail }, index) =>
    placesIn(detail, files)
      .filter(({ file }) => !findings.some((mark) => mark.file === file && mark.risks.includes(index)))
      .map((place, count): Mark => {
        const label = REASON_LABELS[kind];
        return { ...place, key: `risk-${index}-${count}`, tone: 'attention', label, text: detail, risks: [index] };
      }),
  );
  const claims = (review?.findings ?? []).flatMap((text, index) =>
    placesIn(text, files).map((place, count): Mark => {
      return { ...place, key: `claim-${index}-${count}`, tone: 'claim', label: 'The verifier says', text, risks: [] };
    }),
  );
  return [...findings, ...added, ...ofRisks, ...claims];
}

export function toneOf({ what, allowed }: Finding): 'bad' | 'attention' | 'quiet' {
  return what === 'failed' ? 'bad' : allowed || what.endsWith('_on_base') ? 'quiet' : 'attention';
}

/** The changed files that a sentence names, as `path` or as `path:line`. */
function placesIn(text: string, files: ChangedFile[]): { file: ChangedFile; line?: number }[] {
  return files.flatMap((file) => {
    const parts = text.split(file.path);
    const lines = parts.slice(1).flatMap((after, index) => {
      const isPartOfAnother = /[\w./-]$/.test(parts[index] ?? '') || /^([\w/-]|\.\w)/.test(after);
      return isPartOfAnother ? [] : [Number(/^:(\d+)/.exec(after)?.[1]) || undefined];
    });
    return [...new Set(lines)].map((line) => ({ file, line }));
  });
}

/** The line that a mark stands under, if the file has one for it. */
export function lineOf({ line, test }: Mark, lines: Line[]): Line | undefined {
  const present = lines.filter(({ type }) => type !== 'delete');
  if (line) return present.find((each) => numberOf(each) === line);
  // Runners put suites and classes before a test's own name, and its parameters after it.
  const name = test
    ?.split(/ > |::/)
    .at(-1)
    ?.replace(/\[.*\]$/, '');
  if (!name) return undefined;
  const spellings = [`'${name}'`, `"${name}"`, `\`${name}\``, ` ${name}(`];
  const declares = ({ content }: Line) => spellings.some((spelling) => content.includes(spelling));
  return present.find(declares) ?? lines.find(declares);
}
