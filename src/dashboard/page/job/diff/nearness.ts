import { useEffect, useState } from 'preact/hooks';

interface Nearness {
  isNear: boolean;
  height?: number;
}

/** Whether an element is within reach of the window or has the focus, and how tall it, or its `part`, was when it left. */
export function useNearness(target: { current: HTMLElement | null }, isNearAtFirst: boolean, part?: string): Nearness {
  const [state, setState] = useState<Nearness>({ isNear: isNearAtFirst });
  useEffect(() => {
    const element = target.current;
    if (!element) return undefined;
    const observer = new IntersectionObserver(
      (entries) => {
        const isNear = Boolean(entries.at(-1)?.isIntersecting) || element.matches(':focus-within');
        const height = (part ? element.querySelector(part) : element)?.clientHeight;
        setState((last) => (last.isNear === isNear ? last : { isNear, height: isNear ? last.height : height }));
      },
      { rootMargin: '60% 0px' },
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return state;
}
