"""The works that the methods can cite, by the words that cite them."""

REFERENCES = {
    "Benjamini and Hochberg, 1995": (
        "Benjamini, Y. and Hochberg, Y. (1995). Controlling the false discovery rate: a practical "
        "and powerful approach to multiple testing. Journal of the Royal Statistical Society B, 57,"
        " 289-300."
        " doi:10.1111/j.2517-6161.1995.tb02031.x"
    ),
    "Brockwell and Davis, 1991": (
        "Brockwell, P. J. and Davis, R. A. (1991). Time Series: Theory and Methods, second edition."
        " Springer."
        " doi:10.1007/978-1-4419-0320-4"
    ),
    "Deco et al., 2022": (
        "Deco, G., Sanz Perl, Y., Bocaccio, H., Tagliazucchi, E. and Kringelbach, M. L. (2022). The"
        " INSIDEOUT framework provides precise signatures of the balance of intrinsic and extrinsic"
        " dynamics in brain states. Communications Biology, 5, 572."
        " doi:10.1038/s42003-022-03505-7"
    ),
    "Freedman and Lane, 1983": (
        "Freedman, D. and Lane, D. (1983). A nonstochastic interpretation of reported significance "
        "levels. Journal of Business & Economic Statistics, 1, 292-298."
        " doi:10.1080/07350015.1983.10509354"
    ),
    "Gretton et al., 2007": (
        "Gretton, A., Fukumizu, K., Teo, C. H., Song, L., Schölkopf, B. and Smola, A. J. (2007). A "
        "kernel statistical test of independence. Advances in Neural Information Processing "
        "Systems, 20, 585-592."
    ),
    "Hernández-Lobato et al., 2011": (
        "Hernández-Lobato, J. M., Morales-Mombiela, P. and Suárez, A. (2011). Gaussianity measures "
        "for detecting the direction of causal time series. IJCAI."
    ),
    "Holm, 1979": (
        "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
        "Journal of Statistics, 6, 65-70."
    ),
    "Jarque and Bera, 1987": (
        "Jarque, C. M. and Bera, A. K. (1987). A test for normality of observations and regression "
        "residuals. International Statistical Review, 55, 163-172."
        " doi:10.2307/1403192"
    ),
    "Peters, 2008": (
        "Peters, J. (2008). Asymmetries of Time Series under Inverting their Direction. Diploma "
        "thesis, Universität Heidelberg."
    ),
    "Simes, 1986": (
        "Simes, R. J. (1986). An improved Bonferroni procedure for multiple tests of significance. "
        "Biometrika, 73, 751-754."
        " doi:10.1093/biomet/73.3.751"
    ),
    "Weiss, 1975": (
        "Weiss, G. (1975). Time-reversibility of linear stochastic processes. Journal of Applied "
        "Probability, 12, 831-836."
        " doi:10.2307/3212735"
    ),
    "Westfall and Young, 1993": (
        "Westfall, P. H. and Young, S. S. (1993). Resampling-Based Multiple Testing. Wiley."
    ),
}
