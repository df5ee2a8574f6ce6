"""Functions that serialise a samples x genes DataFrame in each tabular format."""

import io

import pandas as pd


def write_workbook(**sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, startrow=2, startcol=1)
            writer.sheets[name]["A1"] = "Table S1"
    return content.getvalue()


def write_maxquant(frame):
    table = frame.T.fillna(0).add_prefix("LFQ intensity ").assign(Peptides=3, Intensity=9, Reverse="")
    return table.to_csv(sep="\t", index_label="Protein IDs").encode()


WRITERS = {
    "samples in rows": lambda frame: frame.to_csv().encode(),
    "genes in rows": lambda frame: frame.T.to_csv(sep=";", decimal=",", na_rep="NA").encode(),
    "excel": lambda frame: write_workbook(values=frame.T),
    "maxquant": write_maxquant,
}
