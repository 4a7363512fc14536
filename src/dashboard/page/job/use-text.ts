import { useEffect, useState } from 'preact/hooks';
import { asApiError, get, withQuery } from '../api.ts';

interface TextPage {
  text: string;
  warning?: string;
  nextOffset?: number;
  totalBytes: number;
}

/** A patch or report from its start, a page at a time. `more` is there while it has not all been read. */
export function useText(path: string) {
  const [read, setRead] = useState<TextPage>();
  const [offset, setOffset] = useState(0);
  const [error, setError] = useState<string>();
  useEffect(() => {
    const stop = new AbortController();
    get<TextPage>(withQuery(path, { offset }), stop.signal).then(
      (page) =>
        setRead((earlier) => ({
          ...page,
          text: (earlier?.text ?? '') + page.text,
          warning: earlier?.warning ?? page.warning,
        })),
      (thrown) => stop.signal.aborted || setError(asApiError(thrown).message),
    );
    return () => stop.abort();
  }, [path, offset]);
  const next = read?.nextOffset;
  const more = read && next !== undefined ? { bytes: read.totalBytes - next, load: () => setOffset(next) } : undefined;
  return { text: read?.text, warning: read?.warning, more, error };
}
