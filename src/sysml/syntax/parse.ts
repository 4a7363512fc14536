import { members } from './bodies.ts';
import { Element, type Language, type ParsedFile, type SourceFile } from './model.ts';
import { Parser } from './parser.ts';

/** Reads a file as far as it can be read. Throws only `too_large`. */
export function parse(file: SourceFile): ParsedFile {
  const parser = new Parser(file);
  const root = new Element(file, undefined, 'Namespace', 0);
  root.category = 'package';
  root.end = file.text.length;
  parser.elements.push(root);
  for (members(parser, root); !parser.at('END'); members(parser, root)) {
    parser.complain('a declaration');
    parser.next();
  }
  return { file, root, elements: parser.elements, problems: parser.problems.sort((a, b) => a.offset - b.offset) };
}

/** The language of a model file, or undefined for any other file. */
export function languageOf(path: string): Language | undefined {
  if (/\.sysml$/i.test(path)) return 'sysml';
  return /\.kerml$/i.test(path) ? 'kerml' : undefined;
}
