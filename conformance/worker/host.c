/* assay-host PLUGIN LIBRARY ENTRY [ARG]...
 *
 * Loads a plug-in, then calls LIBRARY's `int ENTRY(int argc, char** argv)` with the ARGs and
 * `--plugin PLUGIN`. A process has one libstdc++, the first that is asked for, and a plug-in may
 * need a newer one than the system's. So this program is C, and the plug-in is loaded first. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
  if (argc < 4) {
    fputs("usage: assay-host PLUGIN LIBRARY ENTRY [ARG]...\n", stderr);
    return 2;
  }
  char* const plugin = argv[1];
  const char* const name = argv[3];
  /* If this fails, the library will try again and report why. */
  dlopen(plugin, RTLD_NOW | RTLD_LOCAL);

  void* const library = dlopen(argv[2], RTLD_NOW | RTLD_LOCAL);
  void* const symbol = library == NULL ? NULL : dlsym(library, name);
  if (symbol == NULL) {
    fprintf(stderr, "assay: %s\n", dlerror());
    return 2;
  }
  int (*entry)(int, char**) = NULL;
  memcpy((void*)&entry, (const void*)&symbol, sizeof entry);

  argv[1] = argv[2];
  memmove((void*)(argv + 2), (const void*)(argv + 4), (size_t)(argc - 4) * sizeof *argv);
  argv[argc - 2] = "--plugin";
  argv[argc - 1] = plugin;
  return entry(argc - 1, argv + 1);
}
