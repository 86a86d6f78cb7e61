import { defineConfig } from "vite";

export default defineConfig({
  base: "./", // relative addresses, so the page works under any path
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
