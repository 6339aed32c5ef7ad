"""`nbgrader export`, except that a grade which still waits for a person is blank and not too low."""

from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import CsvExportPlugin


class KitExport(CsvExportPlugin):
    def export(self, gradebook: Gradebook) -> None:
        super().export(gradebook)
        ours, waiting = self.config.KitExporter.get("lessons", {}), {}
        for assignment in gradebook.assignments:
            for submission in assignment.submissions if assignment.name in ours else []:
                grades = (grade for notebook in submission.notebooks for grade in notebook.grades)
                names = [
                    g.name for g in grades if g.auto_score is None and g.manual_score is None and g.max_score
                ]
                if names:
                    waiting[assignment.name, submission.student.id] = names
        path = Path(self.to or "grades.csv")
        # nbgrader quotes nothing, so a name may add fields: count from both ends.
        rows = [line.split(",") for line in path.read_text().split("\n")]
        for row in rows:
            if len(row) > 3 and (cells := waiting.get((row[0], row[3]))):
                row[-4] = row[-2] = ""
                shown = ", ".join(cells[:3]) + (" and more" if len(cells) > 3 else "")
                self.log.warning("%s's score for %s is left blank. Still to mark: %s", row[3], row[0], shown)
        path.write_text("\n".join(map(",".join, rows)))
