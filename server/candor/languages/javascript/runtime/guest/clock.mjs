// Moves the present, so that a result which depends on it shows.
export function moveClock(milliseconds) {
  const [RealDate, realNow] = [Date, Date.now];
  const now = () => realNow() + milliseconds;
  RealDate.now = now;
  globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    apply: () => String(new RealDate(now())),
    construct: (target, given, kind) => Reflect.construct(target, given.length ? given : [now()], kind),
  });

  const instant = () => Temporal.Instant.fromEpochMilliseconds(now());
  const zoned = (zone = Temporal.Now.timeZoneId()) => instant().toZonedDateTimeISO(zone);
  Object.assign(Temporal.Now, {
    instant,
    zonedDateTimeISO: zoned,
    plainDateTimeISO: (zone) => zoned(zone).toPlainDateTime(),
    plainDateISO: (zone) => zoned(zone).toPlainDate(),
    plainTimeISO: (zone) => zoned(zone).toPlainTime(),
  });

  const formats = Intl.DateTimeFormat.prototype;
  const { get } = Object.getOwnPropertyDescriptor(formats, "format");
  Object.defineProperty(formats, "format", {
    get() {
      return (date = now()) => get.call(this)(date);
    },
  });
}
