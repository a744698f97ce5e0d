#include "cli/commands.h"

int main(int count, char** words) { return hipkiln::cli::execute(count, words); }
