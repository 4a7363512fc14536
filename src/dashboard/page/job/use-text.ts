import { useState } from 'preact/hooks';
import { withQuery } from '../api.ts';
import { useFetch } from './use-fetch.ts';

interface TextPage {
  text: string;
  nextOffset?: number;
  totalBytes: number;
}

/** A report from its start, a page at a time. `more` is there while it has not all been read. */
export function useText(path: string) {
  const [earlier, setEarlier] = useState<{ text?: string; offset: number }>({ offset: 0 });
  const { data, error, retry } = useFetch<TextPage>(withQuery(path, { offset: earlier.offset }));
  const text = data ? (earlier.text ?? '') + data.text : earlier.text;
  const offset = data?.nextOffset;
  const more = data &&
    offset !== undefined && { bytes: data.totalBytes - offset, load: () => setEarlier({ text, offset }) };
  return { text, more, error: error?.message, retry };
}
