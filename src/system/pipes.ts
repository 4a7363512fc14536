import { Socket } from 'node:net';
import { PassThrough, type Readable } from 'node:stream';

const LOOK_MS = 50;

/**
 * Call when a program has exited. Closes its pipe once all that it wrote has been read, since the pipe's own end
 * waits for every descendant that has inherited it.
 */
export function closeWhenDrained(pipe: Readable | null): void {
  if (!(pipe instanceof Socket) || pipe.destroyed) return;
  let readWhenEmpty: number | undefined;
  const timer = setInterval(() => {
    const isEmpty = pipe.readableLength === 0;
    // With less than a buffer's worth since it was last empty, reading never paused, so the system holds no more.
    const neverPaused = readWhenEmpty !== undefined && pipe.bytesRead - readWhenEmpty < pipe.readableHighWaterMark;
    if (isEmpty && neverPaused) pipe.destroy();
    readWhenEmpty = isEmpty ? pipe.bytesRead : undefined;
  }, LOOK_MS);
  pipe.once('close', () => clearInterval(timer));
}

/** The pipe's content as a stream that ends in good order, however the pipe was closed. */
export function contentOf(pipe: Readable): Readable {
  const content = new PassThrough();
  pipe.pipe(content, { end: false });
  pipe.once('close', () => content.end());
  return content;
}
