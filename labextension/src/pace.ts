/** Spaces refreshes out when the heap is slow to walk, so that they do not slow every cell. */

const SLOW_SECONDS = 0.5;
const SURELY_SLOW_SECONDS = 1;
const REST_PER_SECOND_OF_WORK = 10;

export class Pace {
  private previous = 0;
  private seconds = 0;
  private finishedAt = 0;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly refresh: () => void,
    private readonly leastWaitMs: number
  ) {}

  /** A sentence for the user, if refreshes are being held back. */
  get notice(): string | null {
    if (this.rest === 0) {
      return null;
    }
    return (
      `This heap is slow to walk (${this.seconds.toFixed(1)} s), so the report refreshes ` +
      `less often: every ${Math.ceil(this.rest)} s at most. ↻ refreshes at once.`
    );
  }

  /** One slow analysis is no pattern: the first in a kernel has extra work to do. */
  record(seconds: number): void {
    this.seconds = seconds > SURELY_SLOW_SECONDS ? seconds : Math.min(seconds, this.previous);
    this.previous = seconds;
    this.finishedAt = performance.now();
  }

  request(): void {
    this.cancel();
    const wait = Math.max(this.finishedAt + this.rest * 1000 - performance.now(), this.leastWaitMs);
    if (wait > 0) {
      this.timer = setTimeout(this.refresh, wait);
    } else {
      this.refresh();
    }
  }

  cancel(): void {
    clearTimeout(this.timer);
  }

  reset(): void {
    this.cancel();
    this.previous = this.seconds = 0;
  }

  private get rest(): number {
    return this.seconds > SLOW_SECONDS ? this.seconds * REST_PER_SECOND_OF_WORK : 0;
  }
}
