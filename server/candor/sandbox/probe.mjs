// Prints what Deno let it do, of the things that it must not.
const [canary, port] = Deno.args;
const attempts = {
  reading: () => Deno.readFile(canary),
  writing: () => Deno.writeTextFile(canary, "x"),
  "the network": () => Deno.connect({ hostname: "127.0.0.1", port: Number(port) }),
  "the environment": () => Deno.env.get("PATH"),
  processes: () => new Deno.Command(Deno.execPath(), { args: ["--version"] }).output(),
};
const leaks = [];
for (const [name, attempt] of Object.entries(attempts)) {
  try {
    await attempt();
    leaks.push(name);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotCapable)) leaks.push(`${name} (${error.name})`);
  }
}
console.log(JSON.stringify(leaks));
