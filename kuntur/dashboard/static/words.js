// Numbers, sizes and times as people read them.

export const number = (value, digits = 1) =>
  value.toLocaleString("en", { maximumFractionDigits: digits });

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function size(mib) {
  const steps = Math.max(-1, Math.min(2, Math.floor(Math.log2(mib || 1) / 10)));
  return `${number(mib / 1024 ** steps)} ${["KiB", "MiB", "GiB", "TiB"][steps + 1]}`;
}

export function duration(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  const [days, hours, minutes] = [whole / 86400, (whole / 3600) % 24, (whole / 60) % 60].map(Math.floor);
  if (days) return `${days} d ${hours} h`;
  if (hours) return `${hours} h ${minutes} min`;
  return minutes ? `${minutes} min ${whole % 60} s` : `${whole} s`;
}

export function moment(seconds, { day = false, second = false } = {}) {
  return new Date(seconds * 1000).toLocaleString("en-GB", {
    ...(day && { day: "numeric", month: "short" }),
    hour: "2-digit",
    minute: "2-digit",
    ...(second && { second: "2-digit" }),
  });
}
