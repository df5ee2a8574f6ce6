"""The catalog of public microarray studies."""

import attrs


@attrs.frozen
class PublicStudy:
    """The metadata of a public study.

    Attributes
    ----------
    paper : str
        The citation of the original publication.
    subject : str
        The disease or outcome.
    value_scale : str
        The scale of the published values.
    sha256 : str
        The SHA-256 hash of the data file.
    n_test : int
        The size of the paper's test set, which consists of the first samples; 0 if there is none.
    """

    paper: str
    subject: str
    value_scale: str
    sha256: str = attrs.field(repr=False)
    n_test: int = 0

    @property
    def credit(self) -> str:
        """The attribution of the data to its authors and its distributor."""
        return f"Data on {self.subject} by {self.paper}, from John Ramey's R package datamicroarray (MIT)."


#: The studies that `load` accepts, by name.
STUDIES = {
    "alon": PublicStudy(
        "Alon et al. (1999)",
        "colon tumours",
        "raw intensities",
        "76ea2ffa6226e29237bbe3f41a68ec42ca9ec3bbdbf3f19613cd254fd5fcc1c7",
    ),
    "golub": PublicStudy(
        "Golub et al. (1999)",
        "leukemia",
        "raw intensities, some negative",
        "594f5507597fb2352d210c803a88a218fbf6d1f2705372029e5738815216747b",
        n_test=34,
    ),
    "gravier": PublicStudy(
        "Gravier et al. (2010)",
        "breast cancer outcome",
        "log ratios",
        "6e84756200a8cc3032d18c7d60a60cf79b4236d5e19ac51413d15faf434d68ee",
    ),
    "khan": PublicStudy(
        "Khan et al. (2001)",
        "round blue cell tumours",
        "logarithms",
        "06ecda9812126eb72e1a254b07b90aa8eea4cef9639d8511082c1e15bfdee802",
    ),
    "pomeroy": PublicStudy(
        "Pomeroy et al. (2002)",
        "brain tumour outcome",
        "standardised",
        "858568f28dcf4453db9036c35eb186ac1ab1f7a1afa4452996ccdda551d3939f",
    ),
    "shipp": PublicStudy(
        "Shipp et al. (2002)",
        "lymphoma",
        "raw intensities, some negative",
        "2f7b5fcb6dd874a67f7b463a5fc17d7e6b2ba69bd30277f8ec953b6b0b681e65",
    ),
    "singh": PublicStudy(
        "Singh et al. (2002)",
        "prostate tumours",
        "raw intensities, some negative",
        "5197cdae41c6e25b9a59cfda23fd9434c25b7406ed1942c5ca074e140e5c2cff",
    ),
    "sorlie": PublicStudy(
        "Sorlie et al. (2001)",
        "breast cancer subtypes",
        "log ratios",
        "bdba4227e67866862c6055528e9520fd7d082e07abf1f97215f3227d80c93ef4",
    ),
}
