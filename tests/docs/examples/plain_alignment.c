// plain_alignment A B: the textbook dynamic program, on two files of bare bases.
#include <stdio.h>

enum { MAX_BASES = 1 << 20 };

static int read_bases(const char *path, char *bases) {
  FILE *file = fopen(path, "rb");
  const int length = (int)fread(bases, 1, MAX_BASES, file);
  fclose(file);
  return length;
}

static int larger(int a, int b) { return a > b ? a : b; }

int main(int argc, char **argv) {
  static char down[MAX_BASES], across[MAX_BASES];
  static int scores[MAX_BASES + 1];
  if (argc != 3) return 1;
  const int rows = read_bases(argv[1], down), columns = read_bases(argv[2], across);
  for (int j = 0; j <= columns; j++) scores[j] = -j;
  for (int i = 1; i <= rows; i++) {
    int diagonal = scores[0], left = scores[0] = -i;
    for (int j = 1; j <= columns; j++) {
      const int above = scores[j];
      left = scores[j] = larger(larger(diagonal + (down[i - 1] == across[j - 1]), above - 1), left - 1);
      diagonal = above;
    }
  }
  printf("%d\n", scores[columns]);
  return 0;
}
