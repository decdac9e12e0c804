// Making plans of a workbook's sheets.
#include "import/plan/importer.h"

tl_status tli_import_read_workbook(tli_import *import, const char *path) {
    (void)import;
    return TLI_FAIL_FILE(TL_ERR_FORMAT, path, "%s", "workbooks are not read yet");
}
