"""Draw one square of a collage's frame, without drawing the rest."""

import math
from typing import cast

import cv2
import numpy as np

from ...utils.crop import Image, Window
from .scene import HEIGHT, WIDTH, Floats, Layer, Scene

MESH = 8  # px between the points at which an object's bend is computed exactly
OVERSAMPLING = 3  # against aliasing, where an object is drawn much smaller than in its photograph
_MESH_CENTRES = (np.dstack(np.meshgrid(*[np.arange(-1, 2048 // MESH + 1)] * 2)) + 0.5) * MESH


def render_crop(scene: Scene, frame: int, window: Window, size: int) -> Image:
    """Draw `window` at size x size. A small window has only the frame's resolution, as in real footage."""
    pixels = max(round(window.side), MESH)
    side = min(size, OVERSAMPLING * pixels)
    scale = window.side / side
    shown = bool(scene.visible[frame])
    canvas = _background(scene, frame, window, side)
    if shown and scene.target.in_own_photo:
        source = _source_map(scene.target, frame, (window.x, window.y), scale, (side, side))
        cv2.remap(scene.target.poses[frame].photo, source, None, cv2.INTER_LINEAR, canvas, cv2.BORDER_TRANSPARENT)
        canvas = cast(Image, cv2.transform(canvas, scene.target.colours[frame]))
    pasted = [scene.target] if shown and not scene.target.in_own_photo else []
    for layer in (*scene.behind, *pasted, *scene.in_front):
        _paste(canvas, layer, frame, window, scale)

    exposure = scene.exposures[frame]
    canvas = cast(Image, cv2.convertScaleAbs(canvas, None, exposure * scene.contrast, 110 * (1 - scene.contrast)))
    canvas = _motion_blur(canvas, scene.blurs[frame] / scale)
    left, right = (max(round((edge - window.x) / scale), 0) for edge in (0, WIDTH))
    top, bottom = (max(round((edge - window.y) / scale), 0) for edge in (0, HEIGHT))
    canvas[:top] = canvas[bottom:] = canvas[:, :left] = canvas[:, right:] = 0
    if pixels >= size:
        return canvas
    return cast(Image, cv2.resize(cv2.resize(canvas, (pixels, pixels), interpolation=cv2.INTER_AREA), (size, size)))


def _background(scene: Scene, frame: int, window: Window, side: int) -> Image:
    zoom = scene.background_zoom
    x, y = scene.background_points[frame] + zoom * (np.array([window.x, window.y]) - scene.target.centres[frame])
    step = zoom * window.side / side
    to_photo = np.array([[step, 0, x + (step - 1) / 2], [0, step, y + (step - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cast(Image, cv2.warpAffine(scene.background, to_photo, (side, side), None, flags, cv2.BORDER_REFLECT))


def _paste(canvas: Image, layer: Layer, frame: int, window: Window, scale: float) -> None:
    """Blend an object into the part of the canvas that it can reach."""
    x, y, w, h = layer.extents[frame].tolist()
    side = len(canvas)
    left, top = max(int((x - window.x) / scale) - 2, 0), max(int((y - window.y) / scale) - 2, 0)
    right, bottom = min(int((x + w - window.x) / scale) + 3, side), min(int((y + h - window.y) / scale) + 3, side)
    if left >= right or top >= bottom:
        return
    corner = window.x + left * scale, window.y + top * scale
    source = _source_map(layer, frame, corner, scale, (right - left, bottom - top))
    rgba = cv2.remap(layer.poses[frame].rgba, source, None, cv2.INTER_LINEAR)
    rgb = cv2.transform(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), layer.colours[frame])
    alpha = rgba[..., 3] * np.float32(1 / 255)
    region = canvas[top:bottom, left:right]
    region[:] = cv2.blendLinear(rgb, region, alpha, 1 - alpha)


def _source_map(layer: Layer, frame: int, corner: tuple[float, float], scale: float, size: tuple[int, int]) -> Floats:
    """Map each pixel of a rectangle of the frame to the object's cut-out, or to its whole photograph."""
    width, height = size
    mesh = _MESH_CENTRES[: height // MESH + 3, : width // MESH + 3] * scale + corner
    origin = 0.5 if layer.in_own_photo else layer.poses[frame].corner + 0.5  # OpenCV's pixel centres are whole
    coarse = (layer.to_photo(frame, mesh) - origin).astype(np.float32)
    return cast(Floats, cv2.resize(coarse, None, fx=MESH, fy=MESH)[MESH : MESH + height, MESH : MESH + width])


def _motion_blur(canvas: Image, motion: Floats) -> Image:
    """Smear the canvas along `motion`, in px."""
    reach = min(math.ceil(np.abs(motion).max() / 2), 5)
    if np.abs(motion).max() < 1:
        return canvas
    dx, dy = np.rint(motion / np.abs(motion).max() * reach).astype(int).tolist()
    kernel = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    cv2.line(kernel, (reach - dx, reach - dy), (reach + dx, reach + dy), (1.0,))
    return cast(Image, cv2.filter2D(canvas, -1, kernel / kernel.sum()))
