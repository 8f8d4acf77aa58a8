"""The names that the climate archives give their files, and matching layers by them."""

from dataclasses import astuple

import numpy as np
import pytest

from habitatmc.core.common.errors import InputError
from habitatmc.core.data.rasters.climate_names import read_climate_name
from habitatmc.core.steps.layer_matching import check_band_order, match_layers
from habitatmc.tests.data.helper import ramp, raster, survey, told

NAMES = {
    "wc2.1_2.5m_bio_12.tif": "bio12,,,",
    "wc2.0_bio_10m_01": "bio1,,,",
    "wc2.1_30s_tmin_07": "tmin7,,,",
    "wc2.1_10m_bioc_MPI-ESM1-2-HR_ssp126_2021-2040.tif": "bio,mpi-esm1-2-hr,ssp126,2021-2040",
    "wc2.1_10m_bioc_IPSL.CM6A.LR_ssp245_2021.2040_12": "bio12,ipsl.cm6a.lr,ssp245,2021-2040",
    "wc2.1_5m_bioc_NewModel-2_ssp585_2081-2100": "bio,newmodel-2,ssp585,2081-2100",
    "wc2.1_5m_bioc_EC-Earth3-Veg_ssp370_2061-2080": "bio,ec-earth3-veg,ssp370,2061-2080",
    "cc85bi5012.tif": "bio12,cc,rcp85,2050",
    "he45tx707": "tmax7,he,rcp45,2070",
    "CHELSA_bio10_01.tif": "bio1,,,",
    "CHELSA_bio10_1981-2010_V.2.1.tif": "bio10,,,1981-2010",
    "CHELSA_bio1_2041-2070_gfdl-esm4_ssp370_V.2.1": "bio1,gfdl-esm4,ssp370,2041-2070",
    "CHELSA_ukesm1-0-ll_ssp585_bio05_2071-2100_V.2.1": "bio5,ukesm1-0-ll,ssp585,2071-2100",
    "CHELSA_mri-esm2_r1i1p1f1_w5e5_ssp370_tas_04_2041_2070_norm": "tas4,mri-esm2,ssp370,2041-2070",
    "CHELSA_bio_mon_CCSM4_rcp26_r1i1p1_g025.nc_12_2061-2080_V1.2": "bio12,ccsm4,rcp26,2061-2080",
    "thetao_baseline_2000_2019_depthsurf.nc": "thetao_depthsurf,,,baseline",
    "thetao_ssp585_2020_2100_depthsurf_a1b2_09ce_77f0_U1712": "thetao_depthsurf,,ssp585,2020-2100",
    "2100AOGCM.RCP85.Surface.Salinity.Mean": "surface_salinity_mean,,rcp85,2100",
    "MIROC6_SSP2-4.5_2050s": ",miroc6,ssp245,2050s",
    "temp_max_future": "temp_max,,,future",
}


@pytest.mark.parametrize("name", NAMES)
def test_a_name_is_split_into_its_parts(name):
    assert ",".join(astuple(read_climate_name(name))) == NAMES[name]


def test_layers_match_across_archives_and_spellings():
    layers = ["CHELSA_bio10_2041-2070_gfdl-esm4_ssp370_V.2.1", "BIO_01", "he45bi7012", "bio1_2"]
    found = match_layers(["wc2.1_30s_bio_1", "bio10", "CHELSA_bio10_12"], layers)
    assert [found[name] for name in sorted(found)] == [layers[2], layers[0], layers[1]]


@pytest.mark.parametrize(
    ("covariates", "layers"),
    [
        (["ndvi_2000", "ndvi_2010"], ["ndvi_2010", "ndvi_2020"]),
        (["so_baseline_2000_2019_depthsurf"], ["so_ssp126_2020_2100_depthmax"]),
        (["bio1"], ["bio01_2050", "bio_1_2070"]),
        (["elev_30m"], ["elev_90m"]),
        (["access_roads"], ["roads"]),
    ],
)
def test_a_doubtful_match_is_refused(covariates, layers):
    with pytest.raises(InputError, match="COVARIATE_MAPPING"):
        match_layers(covariates, layers)


def test_a_warming_is_not_taken_for_another_order_of_bands(tmp_path, progress):
    fitted = np.array([[0, 599], [60, 659], [120, 719]])
    warmer = survey(raster(tmp_path / "env.tif", ramp() + fitted[:, :1, None] + 60.0))
    check_band_order(fitted, warmer, (), False, progress)
    assert "Matched by position, since their bands have no names: env_1" in told(progress)
    with pytest.raises(InputError, match="band 3 for env_1"):
        check_band_order(fitted[::-1], warmer, (), False, progress)
    check_band_order(fitted[::-1], warmer, ("env_1", "env_3"), False, progress)
