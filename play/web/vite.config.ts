import { defineConfig, type Plugin } from "vite";

/** Writes the service worker, with the list of every file that the page needs to work offline. */
const serviceWorker: Plugin = {
  name: "service-worker",
  enforce: "post",
  async generateBundle(_, bundle) {
    const fileName = "service-worker.js";
    const files = [...Object.keys(bundle), ...(await this.fs.readdir("public"))].sort();
    const script = await this.fs.readFile(fileName, { encoding: "utf8" });
    const source = `const FILES = ${JSON.stringify(files)};\n${script}`;
    this.emitFile({ type: "asset", fileName, source });
  },
};

export default defineConfig({
  base: "./", // relative addresses, so the page works under any path
  plugins: [serviceWorker],
  worker: {
    format: "es",
    // licenses.txt omits the libraries that are bundled into workers, so their licence comments are
    // kept in the bundle.
    rolldownOptions: { output: { comments: { legal: true } } },
  },
  build: {
    outDir: "../static",
    emptyOutDir: true,
    assetsInlineLimit: 0, // the content security policy allows no data: addresses
    // The limit allows for the large tables of text encodings, which are loaded only when the user
    // opens a file.
    chunkSizeWarningLimit: 1200,
    modulePreload: { polyfill: false },
    license: { fileName: "licenses.txt" }, // lists the licences of the bundled libraries
    rolldownOptions: { input: ["index.html", "how-to-play.html", "how-mudcrack-works.html"] },
  },
});
