import { useKeys } from '../use-keys.ts';

const STOPS = '.file-name, .line-number, .fold button';

/** `j` and `k` go by line, `n` and `p` by file, `c` comments on the line and `v` marks its file as viewed. */
export function useDiffKeys(): void {
  useKeys({
    j: () => move(STOPS, 1)?.scrollIntoView({ block: 'nearest' }),
    k: () => move(STOPS, -1)?.scrollIntoView({ block: 'nearest' }),
    n: () => move('.file-name', 1)?.closest('.file')?.scrollIntoView(),
    p: () => move('.file-name', -1)?.closest('.file')?.scrollIntoView(),
    c: () => document.querySelector<HTMLElement>('.line-number:focus')?.click(),
    v() {
      const file = document.activeElement?.closest('.file') ?? inView('.file');
      const box = file?.querySelector<HTMLInputElement>('header input');
      box?.click();
      file?.querySelector<HTMLElement>('.file-name')?.focus({ preventScroll: true });
      if (box?.checked) move('.file-name', 1);
    },
  });
}

/** From the focus, or from the top of the window while the focus is outside the files. */
function move(selector: string, step: 1 | -1): HTMLElement | undefined {
  const from = document.activeElement;
  const stops = [...document.querySelectorAll<HTMLElement>(selector)];
  const lies = (side: number) => (stop: HTMLElement) => from && from.compareDocumentPosition(stop) & side;
  const next = !from?.closest('.file')
    ? inView(selector)
    : step === 1
      ? stops.find(lies(Node.DOCUMENT_POSITION_FOLLOWING))
      : stops.findLast(lies(Node.DOCUMENT_POSITION_PRECEDING));
  next?.focus({ preventScroll: true });
  return next;
}

function inView(selector: string): HTMLElement | undefined {
  const top = document.querySelector('.review-bar')?.getBoundingClientRect().bottom ?? 0;
  return [...document.querySelectorAll<HTMLElement>(selector)].find(
    (each) => each.getBoundingClientRect().bottom > top,
  );
}
