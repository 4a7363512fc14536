import type { Named } from '../model.ts';
import { plain } from './inline.ts';
import { boxSign, type Sign, symbolsIn, wordAt } from './status.ts';

/** A heading, a list item or a cell, read as the title of a phase. */
export interface Title extends Named {
  /** `labelled` is "Phase 2: Oven", `numbered` is "2. Oven", and `bare` is "Oven". */
  style: 'labelled' | 'numbered' | 'bare';
  /** What stands before the id, and between the id and the name. */
  label: string;
  separator: string;
  signs: Sign[];
  /** Whether it opens with a status word, as in "DONE: Oven". */
  hasPrefix: boolean;
}

const MAX_TITLE_CHARS = 600;
const NUMBER = '\\d+(?:\\.\\d+)*[a-zA-Z]?';
const LABEL = /^(?:phase|stage|milestone|fase|[eé]tap[ea]|阶段|階段|フェーズ)[\s#_-]*/iu;
const LABELLED_ID = new RegExp(
  `^(?:${NUMBER}|[IVX]+|[A-Z]\\d*|[Oo]ne|[Tt]wo|[Tt]hree|[Ff]our|[Ff]ive|[Ss]ix)(?![a-zA-Z\\d])`,
);
const NUMBERED_ID = new RegExp(
  `^(?:${NUMBER}(?=[.):：](?!\\d)|\\s+[-–—]\\s)|\\d+(?:\\.\\d+)+(?=\\s)|[A-Z]\\d*(?=[.)]\\s))`,
);
const WORD_ID = /^[a-zA-Z\d][\w.-]{0,30}(?=\.\s)/;
const SEPARATOR = /^\s*(?:[:：.)|·–—]|-+(?=\s|\p{L}))?\s*/u;
const PICTURES = /[\p{Extended_Pictographic}✓☐]|\ufe0f|\u200d/gu;
/** After one of these, a word at the end of a title is a remark on it and no part of its name. */
const REMARK_START =
  /(?:[([（【|·–—:：\p{Extended_Pictographic}✓]|\s-+\s)\ufe0f?[\s*_`]*(?:status:\s*)?|\s[*_`]+|(?<=\))\s*-?\s*(?=[A-Z]{3})|(?<=\p{Ll}[*_]{0,2})(?<!\b(?:of|not))\s+(?=[A-Z]{3})/gu;
const REMARK_END =
  /^[^\p{L}]*$|^[\s*_]*\((?:since |as of |[^()]*\b20\d\d\b)[^()]*\)[^\p{L}]*$|^[\s*_]*[(,:–—-]?\s*(?:on |in |since )?[\p{L}]{0,9}[^\p{L}]*\d[^\p{L}]*$/u;

/** `hasStatusField` marks a heading as surely a phase, so that any word before a full stop is its id. */
export function readTitle(written: string, hasStatusField = false): Title {
  const text = written.slice(0, MAX_TITLE_CHARS);
  const box = boxSign(text);
  const afterBox = box ? box.end + 1 : 0;
  const prefix = findPrefix(text, afterBox);
  const from = prefix?.length ?? afterBox;
  const remark = findRemark(text, from);
  const words = plain(text.slice(from, remark?.index).replace(PICTURES, ' ')).replace(/[\s:：|·–—([-]+$/, '');
  const signs = [box, prefix?.word, remark?.word, ...symbolsIn(text)].filter((sign) => sign !== undefined);
  return { ...splitId(words, hasStatusField), signs, hasPrefix: prefix !== undefined };
}

/** A bare title such as "Week 2: Oven", read as if its first word were "Phase". Only a series of them shows that it is. */
export function countedTitle(title: Title): Title | undefined {
  const [label] = /^\p{L}+\s*(?=\d)/u.exec(title.name) ?? [];
  const counted = label && title.style === 'bare' ? splitId(title.name, false, label) : undefined;
  return counted && (counted.separator.trim() || counted.name === title.name) ? { ...title, ...counted } : undefined;
}

/** What a label counts. Stages and milestones may be a plan's phases, but in a plan of "phases" they are something else. */
export function unitOf(label: string): string {
  return /^(stage|milestone)/i.exec(label)?.[0].toLowerCase() ?? 'phase';
}

function splitId(
  words: string,
  hasStatusField: boolean,
  label = LABEL.exec(words)?.[0] ?? '',
): Omit<Title, 'signs' | 'hasPrefix'> {
  const [labelledId] = (label && LABELLED_ID.exec(words.slice(label.length))) || [];
  const id = labelledId ?? NUMBERED_ID.exec(words)?.[0] ?? (hasStatusField && WORD_ID.exec(words)?.[0]);
  if (!id) return { style: 'bare', id: null, name: words, label: '', separator: '' };
  const before = labelledId ? label : '';
  const rest = words.slice(before.length + id.length);
  const [separator = ''] = SEPARATOR.exec(rest) ?? [];
  const name = rest.slice(separator.length) || words;
  return { style: labelledId ? 'labelled' : 'numbered', id, name, label: before, separator };
}

function findPrefix(text: string, from: number): { word: Sign; length: number } | undefined {
  const word = wordAt(text, from + (/^[^\p{L}\p{N}]*/u.exec(text.slice(from))?.[0].length ?? 0));
  if (!word) return undefined;
  const [separator] = /^[*_]*(?:\s*[:：\])]|\s+[-–—]\s)[\s*_]*(?=\S)/.exec(text.slice(word.end)) ?? [];
  return separator ? { word, length: word.end + separator.length } : undefined;
}

function findRemark(text: string, from: number): { word: Sign; index: number } | undefined {
  for (const { 0: opener, index } of text.matchAll(REMARK_START)) {
    if (index <= from || text[index - 1] === '\\') continue;
    const word = wordAt(text, index + opener.length);
    if (word && REMARK_END.test(text.slice(word.end))) return { word, index };
  }
  return undefined;
}
